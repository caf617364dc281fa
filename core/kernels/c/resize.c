#include "kernels/c/geometry.h"

static void nearest_row(const struct fv_resize_job *job, int32_t y)
{
    const int32_t channels = job->source.channels;
    const uint8_t *source = fv_row(&job->source, fv_nearest_of(job->down, job->source.height, y));
    uint8_t *target = fv_row(&job->target, y);
    for (int32_t x = 0; x < job->target.width; x++) {
        const int32_t column = fv_nearest_of(job->across, job->source.width, x);
        for (int32_t c = 0; c < channels; c++)
            *target++ = source[column * channels + c];
    }
}

static void bilinear_row(const struct fv_resize_job *job, int32_t y)
{
    const int32_t channels = job->source.channels;
    const struct fv_taps rows = fv_taps_of(job->down, job->source.height, y);
    const uint8_t *top = fv_row(&job->source, rows.first);
    const uint8_t *bottom = fv_row(&job->source, rows.second);
    uint8_t *target = fv_row(&job->target, y);
    for (int32_t x = 0; x < job->target.width; x++) {
        const struct fv_taps columns = fv_taps_of(job->across, job->source.width, x);
        for (int32_t c = 0; c < channels; c++) {
            const int32_t left = columns.first * channels + c;
            const int32_t right = columns.second * channels + c;
            *target++ = fv_blend_down(fv_blend_across(top[left], top[right], columns.weight),
                                      fv_blend_across(bottom[left], bottom[right], columns.weight),
                                      rows.weight);
        }
    }
}

void fv_resize_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_resize_job *job = data;
    for (int32_t y = begin; y < end; y++)
        (job->nearest ? nearest_row : bilinear_row)(job, y);
}
