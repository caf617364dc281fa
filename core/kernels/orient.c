#include "kernels/surface.h"

static fv_transform way_back(fv_orientation orientation, int32_t width, int32_t height)
{
    const bool flip_x = orientation & FV_FLIP_X, flip_y = orientation & FV_FLIP_Y;
    const fv_transform unflip = {
        {flip_x ? -1 : 1, 0, flip_x ? width : 0, 0, flip_y ? -1 : 1, flip_y ? height : 0, 0, 0, 1}};
    const fv_transform transpose = {{0, 1, 0, 1, 0, 0, 0, 0, 1}};
    return orientation & FV_TRANSPOSE ? fv_transform_chain(&unflip, &transpose) : unflip;
}

fv_status fv_image_orient(const fv_image *image, fv_orientation orientation, fv_image **result,
                          fv_transform *to_input)
{
    *result = NULL;
    if ((unsigned)orientation > (FV_TRANSPOSE | FV_FLIP_X | FV_FLIP_Y))
        return fv_fail(FV_INVALID, "%d is not an orientation", (int)orientation);
    const fv_image_info *info = fv_image_describe(image);
    const int32_t width = orientation & FV_TRANSPOSE ? info->height : info->width;
    const int32_t height = orientation & FV_TRANSPOSE ? info->width : info->height;
    if (to_input)
        *to_input = way_back(orientation, width, height);
    if (orientation == FV_UPRIGHT) {
        *result = fv_image_ref(image);
        return FV_OK;
    }

    const fv_pixels source = fv_image_planes(image);
    fv_pixels target;
    g_autoptr(fv_image) turned = NULL;
    FV_TRY(fv_image_new_sized(image, width, height, &turned, &target));
    for (int32_t i = 0; i < target.plane_count; i++) {
        const struct fv_orient_job job = {source.planes[i], target.planes[i], orientation};
        FV_RUN(fv_image_queue(image), orient, &job, job.target.height,
               fv_plane_bytes(&job.target) / 8);
    }

    /* Chroma overhangs an odd side by half a sample, and a flip brings that to the front. */
    const int32_t shift_x = orientation & FV_FLIP_X ? width % 2 : 0;
    const int32_t shift_y = orientation & FV_FLIP_Y ? height % 2 : 0;
    if (fv_format_is_yuv(info->format) && (shift_x || shift_y))
        return fv_image_shift_chroma(turned, &target, shift_x, shift_y, result);
    *result = g_steal_pointer(&turned);
    return FV_OK;
}
