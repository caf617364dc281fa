/* A stream's steps as one GStreamer pipeline, with queues where stages should overlap. */
#ifndef FOVEA_STREAM_ASSEMBLY_H
#define FOVEA_STREAM_ASSEMBLY_H

#include "stream/in_flight.h"

typedef struct fv_assembly fv_assembly;

/* Once for the process; later calls give the same answer. */
FV_MUST_CHECK fv_status fv_gstreamer_start(void);

/* After the stream's nodes have started. */
FV_MUST_CHECK fv_status fv_assembly_new(fv_stream *stream, fv_assembly **assembly);

/* Sends on a packet that the source has filled; unless its frame was admitted, through a live
 * source's leaky queue. Consumes `packet` and `in_flight`. */
void fv_assembly_push(fv_assembly *assembly, fv_packet *packet, fv_frame_in_flight *in_flight);

/* Waits until every packet that was pushed is in flight, or done. */
void fv_assembly_flush(fv_assembly *assembly);

void fv_assembly_end(fv_assembly *assembly);
void fv_assembly_free(fv_assembly *assembly);

#endif
