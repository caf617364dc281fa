/* The median in vectors. Windows too large for a sorting network use Perreault and Hébert's
 * method, whose cost does not grow with their size: a histogram slides down each column, and the
 * window's slides along those. Each has 16 coarse bins, of 16 fine ones. They are kept here as
 * running totals, so that one comparison finds the bin that holds a rank. */
#ifndef FOVEA_KERNELS_VECTOR_MEDIAN_H
#define FOVEA_KERNELS_VECTOR_MEDIAN_H

#include "kernels/table/vector_median_network.h"

enum {
    BINS = 16,
    BIN_PARTS = BINS / WORD_LANES,
    STRIP_WIDTH = 512, /* so that a strip's histograms stay in cache */
};

typedef uint8_t column_totals __attribute__((vector_size(BINS)));

struct window_totals {
    word_vector parts[BIN_PARTS];
};

/* How many of the totals are `limit` or less. The last one never is. */
FV_INLINE int32_t bins_up_to(const struct window_totals *totals, uint16_t limit);

/* One channel of some columns, and of `radius` more on each side. */
struct strip {
    int32_t length;
    int32_t *offsets;      /* of each column in a row of the source */
    column_totals *coarse; /* [length] */
    column_totals *fine;   /* [BINS][length] */
};

FV_INLINE column_totals totals_of_one(int32_t bin)
{
    static const uint8_t step[2 * BINS] = {[BINS] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    column_totals totals;
    memcpy(&totals, step + BINS - bin, BINS);
    return totals;
}

/* `leaving` is NULL while the columns fill. */
FV_INLINE void slide_strip(struct strip strip, const uint8_t *entering, const uint8_t *leaving)
{
    for (ptrdiff_t x = 0; x < strip.length; x++) {
        const uint8_t added = entering[strip.offsets[x]];
        const uint8_t removed = leaving ? leaving[strip.offsets[x]] : 0;
        column_totals change = totals_of_one(added / BINS);
        strip.fine[added / BINS * strip.length + x] += totals_of_one(added % BINS);
        if (leaving) {
            change -= totals_of_one(removed / BINS);
            strip.fine[removed / BINS * strip.length + x] -= totals_of_one(removed % BINS);
        }
        strip.coarse[x] += change;
    }
}

FV_INLINE word_vector widened_part(const column_totals *column, int32_t part)
{
    return load_widened((const uint8_t *)column + part * WORD_LANES);
}

FV_INLINE struct window_totals add_columns(const column_totals *columns, int32_t size)
{
    struct window_totals totals = {0};
    for (int32_t x = 0; x < size; x++) {
        for (int32_t part = 0; part < BIN_PARTS; part++)
            totals.parts[part] += widened_part(columns + x, part);
    }
    return totals;
}

/* From the window that starts at `columns` to the next. */
FV_INLINE void slide_window(struct window_totals *totals, const column_totals *columns,
                            int32_t size)
{
    for (int32_t part = 0; part < BIN_PARTS; part++)
        totals->parts[part] += widened_part(columns + size, part) - widened_part(columns, part);
}

static void median_row(struct strip strip, int32_t size, uint8_t *target, ptrdiff_t channels)
{
    const int32_t rank = size * size / 2;
    struct window_totals coarse = add_columns(strip.coarse, size), fine[BINS] = {0};
    /* A bin's fine totals catch up only when the median is in it. */
    int32_t fine_at[BINS];
    for (int32_t bin = 0; bin < BINS; bin++)
        fine_at[bin] = -size;
    uint16_t below[1 + BINS] = {0};

    for (int32_t x = 0; x + size <= strip.length; x++) {
        if (x > 0)
            slide_window(&coarse, strip.coarse + x - 1, size);
        memcpy(below + 1, &coarse, sizeof coarse);
        const int32_t bin = bins_up_to(&coarse, rank);
        const column_totals *columns = strip.fine + bin * strip.length;
        struct window_totals totals;
        if (2 * (x - fine_at[bin]) > size) {
            totals = add_columns(columns + x, size);
        } else {
            totals = fine[bin];
            for (int32_t at = fine_at[bin]; at < x; at++)
                slide_window(&totals, columns + at, size);
        }
        fine[bin] = totals;
        fine_at[bin] = x;
        target[x * channels] = bin * BINS + bins_up_to(&totals, rank - below[bin]);
    }
}

static void median_of_strip(const struct fv_median_job *job, int32_t begin, int32_t end,
                            int32_t left, int32_t channel)
{
    const fv_plane *source = &job->source;
    const int32_t radius = job->radius, channels = source->channels;
    struct strip strip = {.length = fv_min(STRIP_WIDTH, source->width - left) + 2 * radius};
    const size_t size = strip.length * ((1 + BINS) * sizeof(column_totals) + sizeof(int32_t));
    strip.coarse = memset(fv_scratch(size), 0, size);
    strip.fine = strip.coarse + strip.length;
    strip.offsets = (int32_t *)(strip.fine + BINS * strip.length);
    for (int32_t x = 0; x < strip.length; x++)
        strip.offsets[x] = fv_clamp(left + x - radius, 0, source->width - 1) * channels + channel;

    for (int32_t y = begin - radius; y <= begin + radius; y++)
        slide_strip(strip, fv_clamped_row(source, y), NULL);
    for (int32_t y = begin; y < end; y++) {
        if (y > begin)
            slide_strip(strip, fv_clamped_row(source, y + radius),
                        fv_clamped_row(source, y - radius - 1));
        median_row(strip, 2 * radius + 1, fv_row(&job->target, y) + left * channels + channel,
                   channels);
    }
}

FV_INLINE void vector_median(const struct fv_median_job *job, int32_t begin, int32_t end)
{
    const fv_plane *source = &job->source;
    if (job->radius > MAX_NETWORK_RADIUS || source->width * source->channels < MIN_NETWORK_BYTES) {
        for (int32_t left = 0; left < source->width; left += STRIP_WIDTH) {
            for (int32_t channel = 0; channel < source->channels; channel++)
                median_of_strip(job, begin, end, left, channel);
        }
    } else if (job->radius == 1) {
        median_by_network(job, begin, end, 1, 6);
    } else if (job->radius == 2) {
        median_by_network(job, begin, end, 2, 8);
    } else {
        median_by_network(job, begin, end, 3, MAX_TILE_HEIGHT);
    }
}

#endif
