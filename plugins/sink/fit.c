#include "sink/fit.h"

#include <fovea/canvas.h>
#include <fovea/geometry.h>

#include <math.h>

static int32_t even(int32_t length)
{
    return MAX(length & ~1, 2);
}

fv_image_info fit_choose(const fv_image_info *first)
{
    const bool yuv = first->format == FV_I420 || first->format == FV_NV12;
    return (fv_image_info){.format = FV_I420,
                           .width = even(first->width),
                           .height = even(first->height),
                           .matrix = yuv ? first->matrix : FV_BT601};
}

static fv_status add_bars(const fv_image *inner, const fv_image_info *video, fv_image **image)
{
    fv_pixels pixels;
    FV_TRY(fv_image_new(video, image, &pixels));
    const fv_image_info *size = fv_image_describe(inner);
    fv_canvas *canvas = fv_canvas_new(NULL, video, &pixels);
    fv_canvas_fill(canvas, (fv_rect){0, 0, video->width, video->height}, 0xff000000U);
    fv_canvas_paste(canvas, inner, (video->width - size->width) / 2 & ~1,
                    (video->height - size->height) / 2 & ~1, NULL);
    return fv_canvas_finish(canvas);
}

static fv_status refit(const AVFrame *given, const fv_image_info *video, struct scaler *scaler,
                       AVFrame **frame)
{
    const double zoom =
        fmin((double)video->width / given->width, (double)video->height / given->height);
    fv_image_info shape = *video;
    shape.width = even((int32_t)lround(given->width * zoom));
    shape.height = even((int32_t)lround(given->height * zoom));
    g_autoptr(fv_image) inner = NULL;
    FV_TRY(frame_convert(given, &shape, scaler, &inner));
    if (shape.width == video->width && shape.height == video->height)
        return frame_from_image(inner, frame);
    g_autoptr(fv_image) whole = NULL;
    FV_TRY(add_bars(inner, video, &whole));
    return frame_from_image(whole, frame);
}

fv_status fit_frame(const fv_image *image, const fv_image_info *video, struct scaler *scaler,
                    AVFrame **frame)
{
    g_autoptr(fv_image) planar = NULL;
    g_autoptr(AVFrame) given = NULL;
    FV_TRY(fv_image_convert(image, FV_I420, &planar));
    FV_TRY(frame_from_image(planar, &given));

    /* Losing an odd last row or column keeps all the others sharp and in their places. */
    given->width = MIN(given->width, even(given->width));
    given->height = MIN(given->height, even(given->height));
    const fv_image_info *info = fv_image_describe(planar);
    if (given->width != video->width || given->height != video->height ||
        info->matrix != video->matrix || info->range != video->range)
        return refit(given, video, scaler, frame);
    *frame = g_steal_pointer(&given);
    return FV_OK;
}
