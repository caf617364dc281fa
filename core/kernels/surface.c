#include "kernels/surface.h"

struct fv_surface fv_surface_of(const fv_image *image, const fv_pixels *pixels)
{
    const fv_plane *planes = pixels->planes;
    return (struct fv_surface){*fv_image_describe(image), {planes[0], planes[1], planes[2]}};
}

fv_rect fv_image_bounds(const fv_image *image)
{
    const fv_image_info *info = fv_image_describe(image);
    return (fv_rect){0, 0, info->width, info->height};
}

fv_status fv_image_new_sized(const fv_image *image, int32_t width, int32_t height, fv_image **made,
                             fv_pixels *pixels)
{
    fv_image_info info = *fv_image_describe(image);
    info.width = width;
    info.height = height;
    return fv_image_new_on(fv_image_queue(image), &info, made, pixels);
}

fv_rect fv_rect_in_plane(fv_rect rect, int32_t plane)
{
    if (plane == 0)
        return rect;
    return (fv_rect){rect.x / 2, rect.y / 2, (rect.x % 2 + rect.width + 1) / 2,
                     (rect.y % 2 + rect.height + 1) / 2};
}

uint8_t fv_level_of_gray(const fv_image_info *info, int32_t plane, uint8_t gray)
{
    if (plane > 0)
        return FV_NEUTRAL;
    if (fv_format_is_yuv(info->format) && info->range == FV_RANGE_LIMITED)
        return fv_rgb_to(FV_COMPONENT_Y, (struct fv_rgb){gray, gray, gray});
    return gray;
}

int64_t fv_plane_bytes(const fv_plane *plane)
{
    return (int64_t)plane->width * plane->height * plane->channels;
}

fv_status fv_image_shift_chroma(const fv_image *image, const fv_pixels *pixels, int32_t shift_x,
                                int32_t shift_y, fv_image **result)
{
    const fv_plane *luma = &pixels->planes[0];
    fv_pixels target;
    FV_TRY(fv_image_new_sized(image, luma->width, luma->height, result, &target));
    const struct fv_orient_job copy = {*luma, target.planes[0], FV_UPRIGHT};
    FV_RUN(fv_image_queue(image), orient, &copy, luma->height, fv_plane_bytes(luma) / 16);
    for (int32_t i = 1; i < target.plane_count; i++) {
        const struct fv_resize_job job = {.source = pixels->planes[i],
                                          .target = target.planes[i],
                                          .across = {1, 1, shift_x},
                                          .down = {1, 1, shift_y}};
        FV_RUN(fv_image_queue(image), resize, &job, job.target.height,
               fv_plane_bytes(&job.target) / 4);
    }
    return FV_OK;
}
