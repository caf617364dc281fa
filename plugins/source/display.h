/* A decoded frame as a player would show it: progressive, in standard dynamic range, opaque, with
 * square pixels, and upright. */
#ifndef FOVEA_SOURCE_DISPLAY_H
#define FOVEA_SOURCE_DISPLAY_H

#include "common/frame.h"
#include "source/demuxer.h"

/* One of FFmpeg's filter chains, set up for one kind of frame. */
struct filter {
    struct filter_graph *graph;
    char *kind;
    AVFrame *result;
};

/* It starts zeroed, but for `demuxer`. */
struct display {
    const struct demuxer *demuxer;
    struct scaler scaler;
    struct filter deinterlacer, colors;
    fv_image *filtered; /* the latest image, if it took a filter */
    int32_t bits;       /* the most that the samples of grey video have used */
    double told_aspect;
};

void display_clear(struct display *self);

/* If it is `skipped`, the image may be that of the frame before. */
FV_MUST_CHECK fv_status display_frame(struct display *self, AVFrame *frame, bool skipped,
                                      fv_image **image);

#endif
