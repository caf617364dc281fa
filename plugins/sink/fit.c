#include "sink/fit.h"

#include <fovea/canvas.h>
#include <fovea/geometry.h>

#include <math.h>

static int32_t even(int32_t length)
{
    return MAX(length & ~1, 2);
}

static bool is_yuv(const fv_image_info *info)
{
    return info->format == FV_I420 || info->format == FV_NV12;
}

/* A GPU changes the range by way of RGB, from which it makes only BT.601. */
fv_image_info fit_choose(const fv_image_info *first, bool for_gpu)
{
    const bool keeps_matrix = is_yuv(first) && !(for_gpu && first->range == FV_RANGE_FULL);
    return (fv_image_info){.format = for_gpu ? FV_NV12 : FV_I420,
                           .width = even(first->width),
                           .height = even(first->height),
                           .matrix = keeps_matrix ? first->matrix : FV_BT601};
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

static fv_status refit(const fv_image *image, const fv_image_info *video, struct scaler *scaler,
                       fv_image **fitted)
{
    g_autoptr(AVFrame) given = NULL;
    FV_TRY(frame_from_image(image, &given));
    const double zoom =
        fmin((double)video->width / given->width, (double)video->height / given->height);
    fv_image_info shape = *video;
    shape.width = even((int32_t)lround(given->width * zoom));
    shape.height = even((int32_t)lround(given->height * zoom));
    if (shape.width == video->width && shape.height == video->height)
        return frame_convert(given, &shape, scaler, fitted);
    g_autoptr(fv_image) inner = NULL;
    FV_TRY(frame_convert(given, &shape, scaler, &inner));
    return add_bars(inner, video, fitted);
}

fv_status fit_image(const fv_image *image, const fv_image_info *video, struct scaler *scaler,
                    fv_image **fitted)
{
    const fv_image_info *given = fv_image_describe(image);
    const bool by_way_of_rgb = video->format == FV_NV12 && video->matrix == FV_BT601 &&
                               is_yuv(given) && given->range == FV_RANGE_FULL;
    g_autoptr(fv_image) start = NULL;
    g_autoptr(fv_image) yuv = NULL;
    g_autoptr(fv_image) cropped = NULL;
    FV_TRY(fv_image_convert(image, by_way_of_rgb ? FV_RGB : given->format, &start));
    FV_TRY(fv_image_convert(start, video->format, &yuv));
    /* Losing an odd last row or column keeps all the others sharp and in their places. */
    FV_TRY(fv_image_crop(yuv, (fv_rect){0, 0, even(given->width), even(given->height)}, &cropped,
                         NULL));
    const fv_image_info *info = fv_image_describe(cropped);
    if (info->width != video->width || info->height != video->height ||
        info->matrix != video->matrix || info->range != video->range)
        return refit(cropped, video, scaler, fitted);
    *fitted = g_steal_pointer(&cropped);
    return FV_OK;
}

fv_status shrink_image(const fv_image *image, int32_t side, fv_resize_method method,
                       fv_image **shrunk, fv_transform *to_input)
{
    const fv_image_info *info = fv_image_describe(image);
    const double scale = fmin(1, (double)side / MAX(info->width, info->height));
    return fv_image_resize(
        image,
        FV_OPTIONS(fv_resize_options, .width = MAX(1, lround(info->width * scale)),
                   .height = MAX(1, lround(info->height * scale)), .method = method),
        shrunk, to_input);
}
