#include "sink/fit.h"

#include <fovea/geometry.h>

#include "sink/canvas.h"

#include <libavutil/imgutils.h>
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
    fv_pixels from;
    struct canvas canvas = {.info = *video};
    FV_TRY(fv_image_pixels(inner, &from));
    FV_TRY(fv_image_new(video, image, &canvas.pixels));
    canvas_fill(&canvas, (fv_rect){0, 0, video->width, video->height}, canvas_paint(&canvas, 0));

    const int32_t left = (video->width - from.planes[0].width) / 2 & ~1;
    const int32_t top = (video->height - from.planes[0].height) / 2 & ~1;
    for (int32_t i = 0; i < from.plane_count; i++) {
        const fv_plane *part = &from.planes[i], *whole = &canvas.pixels.planes[i];
        const int32_t scale = i == 0 ? 1 : 2;
        av_image_copy_plane(whole->data + top / scale * whole->stride + left / scale,
                            (int)whole->stride, part->data, (int)part->stride, part->width,
                            part->height);
    }
    return FV_OK;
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
