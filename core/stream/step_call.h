/* Calling a stream's step, and what core adds to a source's packets. */
#ifndef FOVEA_STREAM_STEP_CALL_H
#define FOVEA_STREAM_STEP_CALL_H

#include "stream/in_flight.h"

/* fv_node_process(), with the consequences for the stream. */
void fv_stream_process(fv_stream *stream, fv_node *node, fv_packet *packet,
                       fv_frame_in_flight *in_flight);

/* Whether this thread is inside one of the stream's plugins or callbacks. */
bool fv_stream_is_calling(const fv_stream *stream);

/* A step has had its last packet. */
void fv_stream_end_step(fv_stream *stream, fv_node *node);

/* Raises on a live source's packet what has happened to the sinks, and to the stream itself, since
 * the last one. */
void fv_stream_tell_outages(fv_stream *stream, fv_packet *packet);

/* Gives a packet the last events of the steps that a swap took out, as if the source had. */
void fv_stream_carry_events(fv_stream *stream, fv_packet *packet);

#endif
