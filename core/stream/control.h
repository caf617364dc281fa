/* Starting, ending and awaiting a stream, from any thread. */
#ifndef FOVEA_STREAM_CONTROL_H
#define FOVEA_STREAM_CONTROL_H

#include "stream/stream.h"

#include <fovea-private/parts.h>

FV_MUST_CHECK fv_status fv_stream_observe(fv_stream *stream, fv_step_fn callback, void *user);
FV_MUST_CHECK fv_status fv_stream_set_part(fv_stream *stream, const fv_part *part);
FV_MUST_CHECK fv_status fv_stream_start(fv_stream *stream);

/* Neither waits. */
void fv_stream_drain(fv_stream *stream);
void fv_stream_stop(fv_stream *stream);

FV_MUST_CHECK fv_status fv_stream_wait(fv_stream *stream, int64_t deadline);

#endif
