#include "kernels/c/geometry.h"

#include <string.h>

static int32_t drop_bits(int32_t value, int32_t bits)
{
    return (value + (1 << (bits - 1))) >> bits;
}

static void weigh_down(const struct fv_resample_job *job, int32_t y, int32_t *mixed)
{
    const int32_t length = job->source.width * job->source.channels;
    struct fv_span span = fv_span_of(job->down, job->window, job->source.height, y);
    memset(mixed, 0, length * sizeof *mixed);
    for (int32_t k = 0; k < span.count; k++) {
        const uint8_t *source = fv_row(&job->source, span.first + k);
        const int32_t weight = fv_next_weight(&span);
        for (int32_t i = 0; i < length; i++)
            mixed[i] += source[i] * weight;
    }
    for (int32_t i = 0; i < length; i++)
        mixed[i] = drop_bits(mixed[i], FV_SPAN_BITS - FV_CARRY_BITS);
}

static void weigh_across(const struct fv_resample_job *job, const int32_t *mixed, uint8_t *target)
{
    const int32_t channels = job->source.channels;
    for (int32_t x = 0; x < job->target.width; x++) {
        struct fv_span span = fv_span_of(job->across, job->window, job->source.width, x);
        int32_t sums[3] = {0};
        for (int32_t k = 0; k < span.count; k++) {
            const int32_t weight = fv_next_weight(&span);
            for (int32_t c = 0; c < channels; c++)
                sums[c] += mixed[(span.first + k) * channels + c] * weight;
        }
        for (int32_t c = 0; c < channels; c++)
            *target++ = (uint8_t)drop_bits(sums[c], FV_SPAN_BITS + FV_CARRY_BITS);
    }
}

void fv_resample_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_resample_job *job = data;
    int32_t *mixed = fv_scratch(job->source.width * job->source.channels * sizeof *mixed);
    for (int32_t y = begin; y < end; y++) {
        weigh_down(job, y, mixed);
        weigh_across(job, mixed, fv_row(&job->target, y));
    }
}
