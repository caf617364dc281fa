/* Between FFmpeg's frames and Fovea's images. */
#ifndef FOVEA_COMMON_FRAME_H
#define FOVEA_COMMON_FRAME_H

#include "common/cleanup.h"

#include <libavutil/frame.h>

static inline void frame_free(AVFrame *frame)
{
    av_frame_free(&frame);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(AVFrame, frame_free)

/* All that swscale has to know about one side of a conversion. */
struct frame_kind {
    int width, height;
    enum AVPixelFormat format;
    enum AVColorSpace matrix;
    int full_range;
};

/* Keeps swscale's tables from one frame to the next. It starts zeroed. */
struct scaler {
    struct SwsContext *context;
    struct frame_kind from, to;
};

void scaler_clear(struct scaler *scaler);

/* A new image as `info` describes it, with the frame's content stretched over it. */
FV_MUST_CHECK fv_status frame_convert(const AVFrame *frame, const fv_image_info *info,
                                      struct scaler *scaler, fv_image **image);

/* The image that loses least of a frame whose pixels are in `layout`. */
fv_image_info frame_describe(const AVFrame *frame, enum AVPixelFormat layout);

/* The frame as an image: its own pixels if they are in one of Fovea's formats, else a copy. */
FV_MUST_CHECK fv_status frame_to_image(const AVFrame *frame, struct scaler *scaler,
                                       fv_image **image);

/* A read-only frame over the image's pixels, which it keeps alive. */
FV_MUST_CHECK fv_status frame_from_image(const fv_image *image, AVFrame **frame);

#endif
