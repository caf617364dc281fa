/* The Gaussian filter in vectors: fv_weigh_column() into one row of words, then fv_weigh_row(). */
#ifndef FOVEA_KERNELS_VECTOR_GAUSSIAN_H
#define FOVEA_KERNELS_VECTOR_GAUSSIAN_H

#include "kernels/table/lanes.h"
#include "kernels/table/window.h"

/* Each step does this many vectors of words, to share the work of fetching a tap. */
enum {
    PARTS = 4,
    STEP = PARTS * WORD_LANES,
};

FV_INLINE void weigh_columns(const uint8_t *const *rows, uint16_t *columns, int32_t count,
                             const word_vector *weights, int32_t radius)
{
    FOR_EACH_VECTOR (i, count, STEP) {
        word_vector sums[PARTS];
        for (int32_t part = 0; part < PARTS; part++)
            sums[part] = load_widened(rows[0] + i + part * WORD_LANES) * weights[0];
        for (ptrdiff_t step = 1; step <= radius; step++) {
            const uint8_t *above = rows[-step] + i, *below = rows[step] + i;
            for (int32_t part = 0; part < PARTS; part++)
                sums[part] += (load_widened(above + part * WORD_LANES) +
                               load_widened(below + part * WORD_LANES)) *
                              weights[step];
        }
        for (int32_t part = 0; part < PARTS; part++)
            store_words(columns + i + part * WORD_LANES, sums[part]);
    }
}

FV_INLINE void weigh_row(const uint16_t *columns, uint8_t *target, int32_t count, int32_t channels,
                         const word_vector *weights, int32_t radius)
{
    FOR_EACH_VECTOR (i, count, STEP) {
        word_vector sums[PARTS];
        for (int32_t part = 0; part < PARTS; part++)
            sums[part] = fv_row_rounding(radius) +
                         multiply_high(load_words(columns + i + part * WORD_LANES), weights[0]);
        for (ptrdiff_t step = 1; step <= radius; step++) {
            const uint16_t *left = columns + i - step * channels;
            const uint16_t *right = columns + i + step * channels;
            for (int32_t part = 0; part < PARTS; part++)
                sums[part] += multiply_high(average_words(load_words(left + part * WORD_LANES),
                                                          load_words(right + part * WORD_LANES)),
                                            weights[step]);
        }
        for (int32_t part = 0; part < PARTS; part += 2)
            store_bytes(target + i + part * WORD_LANES,
                        narrow_words(sums[part] >> 8, sums[part + 1] >> 8));
    }
}

FV_INLINE void gaussian_rows(const struct fv_gaussian_job *job, int32_t begin, int32_t end,
                             int32_t radius)
{
    const fv_plane *source = &job->source;
    const int32_t channels = source->channels, count = source->width * channels;
    const int32_t margin = whole_lines(radius * channels);
    uint16_t *columns = (uint16_t *)fv_scratch((count + 2 * margin) * sizeof *columns) + margin;
    word_vector down[FV_MAX_RADIUS + 1], along[FV_MAX_RADIUS + 1];
    for (int32_t step = 0; step <= radius; step++) {
        down[step] = repeat_word(job->weights[step]);
        along[step] = repeat_word(job->weights[step] << (step == 0 ? 8 : 9));
    }
    const uint8_t *window[2 * FV_MAX_RADIUS + 1], **rows = window + FV_MAX_RADIUS;

    for (int32_t y = begin; y < end; y++) {
        fv_mirrored_rows(source, y, radius, rows);
        weigh_columns(rows, columns, count, down, radius);
        fv_mirror_margins(columns, source, radius);
        weigh_row(columns, fv_row(&job->target, y), count, channels, along, radius);
    }
}

FV_INLINE void vector_gaussian(const struct fv_gaussian_job *job, int32_t begin, int32_t end)
{
    if (job->source.width * job->source.channels < STEP)
        fv_gaussian_c(job, begin, end);
    else if (job->radius == 1)
        gaussian_rows(job, begin, end, 1);
    else if (job->radius == 2)
        gaussian_rows(job, begin, end, 2);
    else
        gaussian_rows(job, begin, end, job->radius);
}

#endif
