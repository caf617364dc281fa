/* A live source never waits. Its packets wait here for room in the stream, and the oldest are
 * dropped. That comes before any branching, so that all branches see the same frames. */
#ifndef FOVEA_STREAM_LEAKY_QUEUE_H
#define FOVEA_STREAM_LEAKY_QUEUE_H

#include "stream/element.h"

typedef struct fv_leaky_queue fv_leaky_queue;

/* Its thread sends the packets on from `source`. */
FV_MUST_CHECK fv_status fv_leaky_queue_new(fv_stream *stream, GstElement *source,
                                           fv_leaky_queue **leaky_queue);

/* Consumes `packet` and `in_flight`. What a dropped packet told, a later one tells. */
void fv_leaky_queue_push(fv_leaky_queue *self, fv_packet *packet, fv_frame_in_flight *in_flight);

/* Waits until all have been sent on. */
void fv_leaky_queue_free(fv_leaky_queue *self);

#endif
