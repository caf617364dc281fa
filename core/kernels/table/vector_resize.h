#ifndef FOVEA_KERNELS_VECTOR_RESIZE_H
#define FOVEA_KERNELS_VECTOR_RESIZE_H

#include "kernels/table/geometry.h"
#include "kernels/table/vector_blend.h"
#include "kernels/table/vector_pick.h"

struct resize_work {
    struct pick_plan plan; /* for each target byte: the nearest, or its left and right tap */
    uint8_t *picked;
    int16_t *weights;
    struct row_cache cache;
};

static struct resize_work prepare_resize_work(const struct fv_resize_job *job)
{
    const int32_t channels = job->target.channels, width = job->target.width;
    const size_t length = width * channels;
    enum {
        WANTED,
        STEPS,
        PICKED,
        WEIGHTS,
        EVEN_ROW,
        ODD_ROW,
        ARRAYS
    };
    const size_t sizes[] = {
        [WANTED] = 2 * length * sizeof(int32_t),
        [STEPS] = width * sizeof(struct pick_step),
        [PICKED] = 2 * length,
        [WEIGHTS] = length * sizeof(int16_t),
        [EVEN_ROW] = length * sizeof(uint16_t),
        [ODD_ROW] = length * sizeof(uint16_t),
    };
    void *arrays[ARRAYS];
    divide_scratch(ARRAYS, sizes, arrays);

    int32_t *wanted = arrays[WANTED], count = 0;
    int16_t *weights = arrays[WEIGHTS];
    for (int32_t x = 0; x < width; x++) {
        if (job->nearest) {
            const int32_t column = fv_nearest_of(job->across, job->source.width, x);
            for (int32_t c = 0; c < channels; c++)
                wanted[count++] = column * channels + c;
            continue;
        }
        const struct fv_taps taps = fv_taps_of(job->across, job->source.width, x);
        for (int32_t c = 0; c < channels; c++) {
            weights[count / 2] = centered_weight(taps.weight);
            wanted[count++] = taps.first * channels + c;
            wanted[count++] = taps.second * channels + c;
        }
    }
    return (struct resize_work){
        .plan = plan_picks(wanted, count, job->source.width * channels, arrays[STEPS]),
        .picked = arrays[PICKED],
        .weights = weights,
        .cache = {{arrays[EVEN_ROW], arrays[ODD_ROW]}, {-1, -1}},
    };
}

static void resize_nearest(const struct fv_resize_job *job, int32_t begin, int32_t end)
{
    const struct resize_work work = prepare_resize_work(job);
    for (int32_t y = begin, held = -1; y < end; y++) {
        const int32_t row = fv_nearest_of(job->down, job->source.height, y);
        if (row != held)
            pick(&work.plan, fv_row(&job->source, row), work.picked);
        held = row;
        memcpy(fv_row(&job->target, y), work.picked, job->target.width * job->target.channels);
    }
}

static void resize_bilinear(const struct fv_resize_job *job, int32_t begin, int32_t end)
{
    const int32_t length = job->target.width * job->target.channels;
    struct resize_work work = prepare_resize_work(job);
    uint8_t *picked = work.picked;
    const int16_t *weights = work.weights;
    for (int32_t y = begin; y < end; y++) {
        const struct fv_taps rows = fv_taps_of(job->down, job->source.height, y);
        for (int32_t row = rows.first; row <= rows.second; row++) {
            if (!claim_row(&work.cache, row))
                continue;
            uint16_t *blended = cached_row(&work.cache, row);
            pick(&work.plan, fv_row(&job->source, row), picked);
            for (int32_t i = 0; i < length; i += WORD_LANES)
                store_words(blended + i, blend_across(load_bytes(picked + 2 * i), weights + i));
        }
        const uint16_t *top = cached_row(&work.cache, rows.first);
        const uint16_t *bottom = cached_row(&work.cache, rows.second);
        uint8_t *target = fv_row(&job->target, y);
        if (length < BYTE_LANES) {
            const byte_vector all = blend_down(top, bottom, rows.weight);
            memcpy(target, &all, length);
            continue;
        }
        FOR_EACH_VECTOR (i, length, BYTE_LANES)
            store_bytes(target + i, blend_down(top + i, bottom + i, rows.weight));
    }
}

/* At exactly half the size the blend is the rounded mean of four, and one channel needs no plan. */
static void resize_by_half(const struct fv_resize_job *job, int32_t begin, int32_t end)
{
    const int32_t width = job->target.width;
    for (int32_t y = begin; y < end; y++) {
        const uint8_t *top = fv_row(&job->source, 2 * y), *bottom = top + job->source.stride;
        uint8_t *target = fv_row(&job->target, y);
        FOR_EACH_VECTOR (x, width, BYTE_LANES) {
            short_vector sums[2];
            for (int32_t i = 0; i < 2; i++)
                sums[i] = weigh_byte_pairs(load_bytes(top + 2 * x + i * BYTE_LANES), 1, 1) +
                          weigh_byte_pairs(load_bytes(bottom + 2 * x + i * BYTE_LANES), 1, 1);
            store_bytes(target + x, narrow_words((word_vector)(sums[0] + 2) >> 2,
                                                 (word_vector)(sums[1] + 2) >> 2));
        }
    }
}

static void vector_resize(const void *data, int32_t begin, int32_t end)
{
    const struct fv_resize_job *job = data;
    const fv_plane *source = &job->source, *target = &job->target;
    const bool halving = fv_axis_halves(job->across) && source->width == 2 * target->width &&
                         fv_axis_halves(job->down) && source->height == 2 * target->height;
    if (job->nearest)
        resize_nearest(job, begin, end);
    else if (halving && target->channels == 1 && target->width >= BYTE_LANES)
        resize_by_half(job, begin, end);
    else
        resize_bilinear(job, begin, end);
}

#endif
