/* Encoding frames to an H.264 MP4 file that stays playable however the process ends. */
#ifndef FOVEA_SINK_MP4_H
#define FOVEA_SINK_MP4_H

#include <fovea/image.h>

#include <libavutil/frame.h>

enum {
    MP4_TICKS_A_SECOND = 90000,
};

struct mp4_options {
    const char *path;    /* "-" for standard output */
    fv_image_info video; /* from fit_choose() */
    double rate;         /* about how many frames a second there will be */
    bool live;           /* so there may be far fewer, if frames are dropped */
    int32_t quality;     /* from 1 to 100 */
    const char *preset;  /* one of x264's */
};

struct mp4;

FV_MUST_CHECK fv_status mp4_open(const struct mp4_options *options, struct mp4 **opened);
void mp4_free(struct mp4 *self);

/* The frame's `pts` has to rise. It and `duration` are in ticks. */
FV_MUST_CHECK fv_status mp4_write(struct mp4 *self, const AVFrame *frame, int64_t duration);

/* Writes what is still held back, and closes the file. Does nothing after a failure. */
FV_MUST_CHECK fv_status mp4_finish(struct mp4 *self);

#endif
