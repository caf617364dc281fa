#include "kernels/c/geometry.h"

static void sample(const struct fv_to_tensor_job *job, const struct fv_yuv_gains *gains,
                   struct fv_taps columns, struct fv_taps rows, uint8_t *levels)
{
    const int32_t left = job->crop.x + columns.first, right = job->crop.x + columns.second;
    const int32_t top = job->crop.y + rows.first, bottom = job->crop.y + rows.second;
    uint8_t taps[4][3] = {{0}};
    fv_pixel_as(job->color, &job->source, gains, left, top, taps[0]);
    fv_pixel_as(job->color, &job->source, gains, right, top, taps[1]);
    fv_pixel_as(job->color, &job->source, gains, left, bottom, taps[2]);
    fv_pixel_as(job->color, &job->source, gains, right, bottom, taps[3]);
    for (int32_t c = 0; c < fv_tensor_channels(job); c++)
        levels[c] =
            fv_blend_down(fv_blend_across(taps[0][c], taps[1][c], columns.weight),
                          fv_blend_across(taps[2][c], taps[3][c], columns.weight), rows.weight);
}

void fv_to_tensor_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_to_tensor_job *job = data;
    const fv_rect crop = job->crop, target = job->target;
    const struct fv_axis across = {crop.width, target.width, 0};
    const struct fv_axis down = {crop.height, target.height, 0};
    const struct fv_yuv_gains gains = fv_yuv_gains_of(&job->source.info);
    const int32_t channels = fv_tensor_channels(job);

    for (int32_t y = begin; y < end; y++) {
        const bool row_inside = y >= target.y && y < target.y + target.height;
        const struct fv_taps rows = fv_taps_of(down, crop.height, row_inside ? y - target.y : 0);
        for (int32_t x = 0; x < job->width; x++) {
            uint8_t levels[3] = {job->pad[0], job->pad[1], job->pad[2]};
            if (row_inside && x >= target.x && x < target.x + target.width)
                sample(job, &gains, fv_taps_of(across, crop.width, x - target.x), rows, levels);
            // NOLINTBEGIN(clang-analyzer-core.uninitialized.ArraySubscript): 3 channels at most
            for (int32_t c = 0; c < channels; c++)
                fv_store_element(job->tensor, job->element_size, fv_tensor_index(job, c, x, y),
                                 job->elements[c][levels[c]]);
            // NOLINTEND(clang-analyzer-core.uninitialized.ArraySubscript)
        }
    }
}
