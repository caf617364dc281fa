#include "kernels/surface.h"

fv_status fv_image_crop(const fv_image *image, fv_rect rect, fv_image **result,
                        fv_transform *to_input)
{
    *result = NULL;
    const fv_image_info *info = fv_image_describe(image);
    const int32_t left = fv_max(rect.x, 0), top = fv_max(rect.y, 0);
    const int64_t right = MIN((int64_t)rect.x + rect.width, info->width);
    const int64_t bottom = MIN((int64_t)rect.y + rect.height, info->height);
    if (right <= left || bottom <= top)
        return fv_fail(FV_BAD_DATA, "a crop of %dx%d at (%d, %d) holds none of an image of %dx%d",
                       rect.width, rect.height, rect.x, rect.y, info->width, info->height);
    rect = (fv_rect){left, top, (int32_t)right - left, (int32_t)bottom - top};

    if (to_input)
        *to_input = fv_transform_between((fv_rect){0, 0, rect.width, rect.height}, rect);
    if (rect.width == info->width && rect.height == info->height) {
        *result = fv_image_ref(image);
        return FV_OK;
    }
    fv_pixels part = fv_image_planes(image);
    for (int32_t i = 0; i < part.plane_count; i++)
        part.planes[i] = fv_plane_part(&part.planes[i], fv_rect_in_plane(rect, i));
    if (fv_format_is_yuv(info->format) && (left % 2 || top % 2))
        return fv_image_shift_chroma(image, &part, left % 2, top % 2, result);

    fv_image_info cropped = *info;
    cropped.width = rect.width;
    cropped.height = rect.height;
    return fv_image_view(image, &cropped, &part, result);
}
