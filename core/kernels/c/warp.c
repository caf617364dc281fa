#include "kernels/c/geometry.h"

static int32_t sample(const struct fv_warp_job *job, int32_t x, int32_t y, int32_t channel)
{
    const fv_plane *source = &job->source;
    if (x < 0 || y < 0 || x >= source->width || y >= source->height)
        return job->pad;
    return fv_row(source, y)[x * source->channels + channel];
}

void fv_warp_pixels(const struct fv_warp_job *job, int32_t y, int32_t begin, int32_t end)
{
    const float *m = job->to_source.m;
    uint8_t *target = fv_row(&job->target, y) + begin * job->target.channels;
    for (int32_t x = begin; x < end; x++) {
        const float scale = 1.0f / fv_linear_form(m + 6, x, y);
        const int32_t across = fv_fix_position(fv_linear_form(m, x, y) * scale, job->source.width);
        const int32_t down =
            fv_fix_position(fv_linear_form(m + 3, x, y) * scale, job->source.height);
        const int32_t left = across >> FV_TAP_BITS, top = down >> FV_TAP_BITS;
        for (int32_t c = 0; c < job->target.channels; c++)
            *target++ =
                fv_blend_square(sample(job, left, top, c), sample(job, left + 1, top, c),
                                sample(job, left, top + 1, c), sample(job, left + 1, top + 1, c),
                                across & (FV_TAP_ONE - 1), down & (FV_TAP_ONE - 1));
    }
}

void fv_warp_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_warp_job *job = data;
    for (int32_t y = begin; y < end; y++)
        fv_warp_pixels(job, y, 0, job->target.width);
}
