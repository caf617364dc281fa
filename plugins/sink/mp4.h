/* Encoded frames to an MP4 file that stays playable however the process ends. */
#ifndef FOVEA_SINK_MP4_H
#define FOVEA_SINK_MP4_H

#include "common/coded.h"
#include "sink/locked_file.h"

struct mp4;

/* `path` may be "-" for standard output. `file` is closed, and
 * outlives the video. A live stream replaces no earlier video. */
FV_MUST_CHECK fv_status mp4_open(fv_node *node, struct locked_file *file, const char *path,
                                 struct mp4 **opened);

/* Counts as dropped the frames that have not reached the file. */
void mp4_free(struct mp4 *self);

/* The first is a key frame, and the file's time counts from it. */
FV_MUST_CHECK fv_status mp4_write(struct mp4 *self, const AVPacket *encoded);

/* Whether it is a key frame that comes once the file has so many seconds, to half a frame. */
bool mp4_is_full(const struct mp4 *self, const AVPacket *next, double seconds);

/* How far into the file that time is, in seconds. */
double mp4_time_of(const struct mp4 *self, int64_t pts);

/* Closes the file. Does nothing after a failure. */
FV_MUST_CHECK fv_status mp4_finish(struct mp4 *self);

#endif
