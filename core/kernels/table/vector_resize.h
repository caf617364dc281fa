#ifndef FOVEA_KERNELS_VECTOR_RESIZE_H
#define FOVEA_KERNELS_VECTOR_RESIZE_H

#include "kernels/table/geometry.h"
#include "kernels/table/vector_blend.h"
#include "kernels/table/vector_pick.h"

struct resize_work {
    struct pick_plan plan; /* for each target byte: the nearest, or its left and right tap */
    uint8_t *picked[2];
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
        ALSO_PICKED,
        WEIGHTS,
        EVEN_ROW,
        ODD_ROW,
        ARRAYS
    };
    const size_t sizes[] = {
        [WANTED] = 2 * length * sizeof(int32_t),
        [STEPS] = width * MOST_STEPS_TOGETHER * sizeof(struct pick_step),
        [PICKED] = 2 * length,
        [ALSO_PICKED] = 2 * length,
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
        .picked = {arrays[PICKED], arrays[ALSO_PICKED]},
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
            pick(&work.plan, 1, (uint8_t *[]){fv_row(&job->source, row)}, work.picked);
        held = row;
        memcpy(fv_row(&job->target, y), work.picked[0], job->target.width * job->target.channels);
    }
}

FV_INLINE void blend_rows_across(const struct fv_resize_job *job, struct resize_work work,
                                 const int32_t *rows, int32_t count)
{
    const int32_t length = job->target.width * job->target.channels;
    uint8_t *sources[2];
    uint16_t *blended[2];
    for (int32_t k = 0; k < count; k++) {
        sources[k] = fv_row(&job->source, rows[k]);
        blended[k] = cached_row(&work.cache, rows[k]);
    }
    pick(&work.plan, count, sources, work.picked);
#pragma GCC unroll 2
    for (ptrdiff_t i = 0; i < length; i += WORD_LANES) {
        for (int32_t k = 0; k < count; k++)
            store_words(blended[k] + i,
                        blend_across(load_bytes(work.picked[k] + 2 * i), work.weights + i));
    }
}

static void resize_bilinear(const struct fv_resize_job *job, int32_t begin, int32_t end)
{
    const int32_t length = job->target.width * job->target.channels;
    struct resize_work work = prepare_resize_work(job);
    for (int32_t y = begin; y < end; y++) {
        struct fv_taps rows = fv_taps_of(job->down, job->source.height, y);
        int32_t missing[2];
        const int32_t count = claim_rows(&work.cache, &rows, missing);
        if (count == 2)
            blend_rows_across(job, work, missing, 2);
        else if (count == 1)
            blend_rows_across(job, work, missing, 1);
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

/* The next vector of each channel if there are three; otherwise one vector, in which the bytes to
 * be added are neighbours. */
FV_INLINE void load_neighbors(const uint8_t *from, int32_t channels, byte_vector *parts)
{
    static const uint8_t order[] = {0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15};
    if (channels == 3)
        load_channels(from, parts);
    else
        parts[0] = channels == 2 ? shuffle_blocks(load_bytes(from), order) : load_bytes(from);
}

/* At exactly half the size the blend is the rounded mean of four, which needs no plan. */
FV_INLINE void resize_by_half(const struct fv_resize_job *job, int32_t begin, int32_t end,
                              int32_t channels)
{
    const int32_t parts = channels == 3 ? 3 : 1, length = job->target.width * channels;
    for (int32_t y = begin; y < end; y++) {
        const uint8_t *top = fv_row(&job->source, 2 * y), *bottom = top + job->source.stride;
        uint8_t *target = fv_row(&job->target, y);
        FOR_EACH_VECTOR (i, length, parts * BYTE_LANES) {
            word_vector means[2][3];
#pragma GCC unroll 2
            for (int32_t half = 0; half < 2; half++) {
                byte_vector upper[3], lower[3];
                load_neighbors(top + 2 * i + half * parts * BYTE_LANES, channels, upper);
                load_neighbors(bottom + 2 * i + half * parts * BYTE_LANES, channels, lower);
                for (int32_t c = 0; c < parts; c++)
                    means[half][c] = mean_of_four(upper[c], lower[c]);
            }
            const byte_vector first = narrow_words(means[0][0], means[1][0]);
            if (channels == 3)
                store_channels(target + i, first, narrow_words(means[0][1], means[1][1]),
                               narrow_words(means[0][2], means[1][2]));
            else
                store_bytes(target + i, first);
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
    else if (!halving || target->width < BYTE_LANES)
        resize_bilinear(job, begin, end);
    else if (target->channels == 1)
        resize_by_half(job, begin, end, 1);
    else if (target->channels == 2)
        resize_by_half(job, begin, end, 2);
    else
        resize_by_half(job, begin, end, 3);
}

#endif
