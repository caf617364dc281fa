/* A live source never waits. Its packets wait here for room in the stream, and the oldest are
 * dropped. That comes before any branching, so that all branches see the same frames. */
#ifndef FOVEA_STREAM_BACKLOG_H
#define FOVEA_STREAM_BACKLOG_H

#include "stream/element.h"

typedef struct fv_backlog fv_backlog;

/* Its thread sends the packets on from `source`. */
FV_MUST_CHECK fv_status fv_backlog_new(fv_stream *stream, GstElement *source, fv_backlog **backlog);

/* Consumes `packet` and `flight`. What a dropped packet told, a later one tells. */
void fv_backlog_push(fv_backlog *self, fv_packet *packet, fv_flight *flight);

/* Waits until all have been sent on. */
void fv_backlog_free(fv_backlog *self);

#endif
