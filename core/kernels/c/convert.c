#include "kernels/c/geometry.h"

void fv_convert_square(const struct fv_convert_job *job, int32_t x, int32_t y)
{
    const struct fv_surface *source = &job->source, *target = &job->target;
    const bool from_yuv = fv_has_chroma(source->info.format);
    const bool to_yuv = fv_has_chroma(target->info.format);
    const struct fv_yuv_gains gains = fv_yuv_gains_of(&source->info);
    struct fv_rgb sum = {0};

    /* At an odd edge the last pixel counts twice. */
    for (int32_t corner = 0; corner < 4; corner++) {
        const int32_t column = fv_min(2 * x + corner % 2, source->info.width - 1);
        const int32_t row = fv_min(2 * y + corner / 2, source->info.height - 1);
        uint8_t *pixel = fv_row(&target->planes[0], row) + column * target->planes[0].channels;
        if (!to_yuv) {
            fv_pixel_as(target->info.format, source, &gains, column, row, pixel);
        } else if (from_yuv) {
            *pixel = fv_row(&source->planes[0], row)[column];
        } else {
            const struct fv_rgb color = fv_rgb_at(source, &gains, column, row);
            *pixel = fv_rgb_to(FV_COMPONENT_Y, color);
            sum.red += color.red;
            sum.green += color.green;
            sum.blue += color.blue;
        }
    }
    if (!to_yuv)
        return;
    const struct fv_rgb mean = {(sum.red + 2) / 4, (sum.green + 2) / 4, (sum.blue + 2) / 4};
    for (int32_t which = 0; which < 2; which++)
        *fv_chroma_at(target, which, x, y) =
            from_yuv ? *fv_chroma_at(source, which, x, y) : fv_rgb_to(FV_COMPONENT_U + which, mean);
}

void fv_convert_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_convert_job *job = data;
    for (int32_t y = begin; y < end; y++) {
        for (int32_t x = 0; x < (job->source.info.width + 1) / 2; x++)
            fv_convert_square(job, x, y);
    }
}
