/* What the image operations share: images as their kernels see them. */
#ifndef FOVEA_KERNELS_SURFACE_H
#define FOVEA_KERNELS_SURFACE_H

#include "base/base.h"
#include "data/image.h"
#include "kernels/run.h"

struct fv_surface fv_surface_of(const fv_image *image, const fv_pixels *pixels);

fv_rect fv_image_bounds(const fv_image *image);

/* An image in the format of `image`, at another size. */
FV_MUST_CHECK fv_status fv_image_new_sized(const fv_image *image, int32_t width, int32_t height,
                                           fv_image **made, fv_pixels *pixels);

/* The samples of plane number `plane` that the pixels of `rect` use. */
fv_rect fv_rect_in_plane(fv_rect rect, int32_t plane);

/* What plane number `plane` holds where the picture is `gray`. */
uint8_t fv_level_of_gray(const fv_image_info *info, int32_t plane, uint8_t gray);

int64_t fv_plane_bytes(const fv_plane *plane);

/* A YUV image in the format of `image` from `pixels`, whose chroma starts half a sample before its
 * luma where `shift_x` or `shift_y` is 1. Each new sample is the mean of those it lies between. */
FV_MUST_CHECK fv_status fv_image_shift_chroma(const fv_image *image, const fv_pixels *pixels,
                                              int32_t shift_x, int32_t shift_y, fv_image **result);

#endif
