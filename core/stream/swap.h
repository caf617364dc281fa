/* Changing a running stream's steps, as fv_manager_swap_steps() says. The caller starts the new
 * steps while frames go on; the stream's own thread then pauses, and puts them in place. */
#ifndef FOVEA_STREAM_SWAP_H
#define FOVEA_STREAM_SWAP_H

#include "stream/stream.h"

FV_MUST_CHECK fv_status fv_stream_swap(fv_stream *stream, const fv_pipeline *pipeline,
                                       const fv_graph *graph, double timeout,
                                       void (*swapped)(void *user), void *user);

/* For a change that takes a restart: hands the totals on. False if `ended` read a file. */
bool fv_stream_inherit(fv_stream *stream, const fv_stream *ended);

/* For the stream's thread, once it has seen `stream->swap` and has no other thread in a step. */
void fv_stream_commit_swap(fv_stream *stream);

#endif
