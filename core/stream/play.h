/* A stream from its start to its end. It has a thread of its own, which starts the steps, reads the
 * source, restarts a live one that fails and tears everything down, so that a stuck plugin holds up
 * no one else. */
#ifndef FOVEA_STREAM_PLAY_H
#define FOVEA_STREAM_PLAY_H

#include "stream/stream.h"

/* The thread, which consumes a reference. */
void *fv_stream_play(void *data);

/* In its place, for a stream that gets none. */
void fv_stream_conclude(fv_stream *stream);

#endif
