/* The arithmetic that defines changes of colour. */
#ifndef FOVEA_KERNELS_COLOR_H
#define FOVEA_KERNELS_COLOR_H

#include "kernels/table/kernel.h"

enum {
    FV_YUV_BITS = 20, /* fractional bits on the way from YUV */
    FV_RGB_BITS = 15, /* and on the way from RGB */
    FV_NEUTRAL = 128, /* the chroma of grey */
};

/* An image as a kernel sees it. */
struct fv_surface {
    fv_image_info info;
    fv_plane planes[3];
};

struct fv_rgb {
    int32_t red, green, blue;
};

struct fv_yuv_gains {
    int32_t black; /* its luma; anything darker counts as black */
    int32_t luma, red_v, green_u, green_v, blue_u;
};

/* One component of YUV, or grey, as a sum over red, green and blue. */
struct fv_rgb_gains {
    int32_t red, green, blue, offset;
};

FV_INLINE bool fv_has_chroma(fv_format format)
{
    return format == FV_I420 || format == FV_NV12;
}

/* Which of a pixel's three bytes is red. */
FV_INLINE int32_t fv_red_channel(fv_format format)
{
    return format == FV_BGR ? 2 : 0;
}

/* BT.601 in limited range has the customary three decimals, with which it equals OpenCV. */
FV_INLINE struct fv_yuv_gains fv_yuv_gains_of(const fv_image_info *info)
{
#define FV_GAIN(value) ((int32_t)((value) * (1 << FV_YUV_BITS) + 0.5))
#define FV_GAINS(black, luma, red_v, green_u, green_v, blue_u)                                     \
    {                                                                                              \
        black, FV_GAIN(luma), FV_GAIN(red_v), -FV_GAIN(green_u), -FV_GAIN(green_v),                \
            FV_GAIN(blue_u)                                                                        \
    }
    // NOLINTBEGIN(bugprone-incorrect-roundings): no value is negative
    const struct fv_yuv_gains gains[2][2] = {
        {FV_GAINS(16, 1.164, 1.596, 0.391, 0.813, 2.018),
         FV_GAINS(0, 1.0, 1.402, 0.344136, 0.714136, 1.772)},
        {FV_GAINS(16, 1.164384, 1.792741, 0.213249, 0.532909, 2.112402),
         FV_GAINS(0, 1.0, 1.5748, 0.187324, 0.468124, 1.8556)},
    };
    // NOLINTEND(bugprone-incorrect-roundings)
#undef FV_GAINS
#undef FV_GAIN
    return gains[info->matrix][info->range];
}

FV_INLINE struct fv_rgb fv_yuv_to_rgb(const struct fv_yuv_gains *gains, int32_t y, int32_t u,
                                      int32_t v)
{
    const int32_t luma = fv_max(y - gains->black, 0) * gains->luma + (1 << (FV_YUV_BITS - 1));
    u -= FV_NEUTRAL;
    v -= FV_NEUTRAL;
    const struct fv_rgb color = {
        fv_clamp((luma + v * gains->red_v) >> FV_YUV_BITS, 0, 255),
        fv_clamp((luma + u * gains->green_u + v * gains->green_v) >> FV_YUV_BITS, 0, 255),
        fv_clamp((luma + u * gains->blue_u) >> FV_YUV_BITS, 0, 255),
    };
    return color;
}

enum fv_component {
    FV_COMPONENT_GRAY,
    FV_COMPONENT_Y, /* these three are BT.601 in limited range */
    FV_COMPONENT_U,
    FV_COMPONENT_V,
};

FV_INLINE struct fv_rgb_gains fv_rgb_gains_of(enum fv_component component)
{
    const struct fv_rgb_gains gains[] = {
        {9798, 19235, 3735, 0},
        {8414, 16519, 3208, 16},
        {-4857, -9535, 14392, FV_NEUTRAL},
        {14392, -12052, -2340, FV_NEUTRAL},
    };
    return gains[component];
}

FV_INLINE uint8_t fv_rgb_to(enum fv_component component, struct fv_rgb color)
{
    const struct fv_rgb_gains gains = fv_rgb_gains_of(component);
    const int32_t sum = color.red * gains.red + color.green * gains.green + color.blue * gains.blue;
    return (uint8_t)(((sum + (1 << (FV_RGB_BITS - 1))) >> FV_RGB_BITS) + gains.offset);
}

/* Chroma sample (x, y) of I420 or NV12: U for `which` 0, and V for 1. */
FV_INLINE uint8_t *fv_chroma_at(const struct fv_surface *surface, int32_t which, int32_t x,
                                int32_t y)
{
    if (surface->info.format == FV_NV12)
        return fv_row(&surface->planes[1], y) + 2 * x + which;
    return fv_row(&surface->planes[1 + which], y) + x;
}

/* Pixel (x, y) of any format. YUV takes the chroma sample that covers it. */
FV_INLINE struct fv_rgb fv_rgb_at(const struct fv_surface *surface,
                                  const struct fv_yuv_gains *gains, int32_t x, int32_t y)
{
    const fv_format format = surface->info.format;
    const uint8_t *pixel = fv_row(&surface->planes[0], y) + x * surface->planes[0].channels;
    if (fv_has_chroma(format))
        return fv_yuv_to_rgb(gains, *pixel, *fv_chroma_at(surface, 0, x / 2, y / 2),
                             *fv_chroma_at(surface, 1, x / 2, y / 2));
    struct fv_rgb color = {*pixel, *pixel, *pixel};
    if (format != FV_GRAY8) {
        color.red = pixel[fv_red_channel(format)];
        color.green = pixel[1];
        color.blue = pixel[2 - fv_red_channel(format)];
    }
    return color;
}

/* The same as a grey from 0 to 255. For YUV that is its luma, stretched if the range is limited. */
FV_INLINE uint8_t fv_gray_at(const struct fv_surface *surface, const struct fv_yuv_gains *gains,
                             int32_t x, int32_t y)
{
    if (!fv_has_chroma(surface->info.format))
        return fv_rgb_to(FV_COMPONENT_GRAY, fv_rgb_at(surface, gains, x, y));
    const uint8_t luma = fv_row(&surface->planes[0], y)[x];
    return (uint8_t)fv_yuv_to_rgb(gains, luma, FV_NEUTRAL, FV_NEUTRAL).red;
}

/* Pixel (x, y) as the one or three bytes of FV_GRAY8, FV_RGB or FV_BGR. */
FV_INLINE void fv_pixel_as(fv_format format, const struct fv_surface *surface,
                           const struct fv_yuv_gains *gains, int32_t x, int32_t y, uint8_t *pixel)
{
    if (format == FV_GRAY8) {
        *pixel = fv_gray_at(surface, gains, x, y);
        return;
    }
    const struct fv_rgb color = fv_rgb_at(surface, gains, x, y);
    pixel[fv_red_channel(format)] = (uint8_t)color.red;
    pixel[1] = (uint8_t)color.green;
    pixel[2 - fv_red_channel(format)] = (uint8_t)color.blue;
}

#endif
