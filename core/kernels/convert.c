#include "kernels/surface.h"

fv_status fv_image_convert(const fv_image *image, fv_format format, fv_image **result)
{
    *result = NULL;
    const fv_image_info *from = fv_image_describe(image);
    if (format == from->format) {
        *result = fv_image_ref(image);
        return FV_OK;
    }
    const fv_pixels source = fv_image_planes(image);
    fv_pixels target;

    fv_image_info info = {.format = format, .width = from->width, .height = from->height};
    if (fv_format_is_yuv(from->format)) {
        if (format == FV_GRAY8 && from->range == FV_RANGE_FULL)
            return fv_image_view(image, &info, &source, result);
        if (fv_format_is_yuv(format)) {
            info.matrix = from->matrix;
            info.range = from->range;
        }
    }
    FV_TRY(fv_image_new_on(fv_image_queue(image), &info, result, &target));
    const struct fv_convert_job job = {fv_surface_of(image, &source),
                                       fv_surface_of(*result, &target)};
    FV_RUN(fv_image_queue(image), convert, &job, (info.height + 1) / 2,
           (fv_plane_bytes(&source.planes[0]) + fv_plane_bytes(&target.planes[0])) / 16);
    return FV_OK;
}
