/* The median of small windows, by sorting networks that neighbouring rows share.
 *
 * Each row of a window is sorted once, and each pair of rows merged once. Two windows, one above
 * the other, have all but one row in common: those are merged for both, and each then picks its
 * median from that list and its own last row. The loops unroll completely, and the compiler drops
 * the comparisons whose results go unused. */
#ifndef FOVEA_KERNELS_VECTOR_MEDIAN_NETWORK_H
#define FOVEA_KERNELS_VECTOR_MEDIAN_NETWORK_H

#include "kernels/table/lanes.h"
#include "kernels/table/window.h"

enum {
    MAX_NETWORK_RADIUS = 3,
    MAX_NETWORK_SIZE = 2 * MAX_NETWORK_RADIUS + 1,
    MERGE_BITS = 5,                     /* no list that is merged is longer than 2 to this power */
    MIN_NETWORK_BYTES = 3 * BYTE_LANES, /* in a row */
    MAX_TILE_HEIGHT = 24,
};

/* Batcher's odd-even merge of the two sorted lists that lie one after the other in `values`. It is
 * laid out for two lists of the longest length, which meet where these do. */
FV_INLINE void merge_sorted(byte_vector *values, int32_t first_count, int32_t second_count)
{
#pragma GCC unroll 64
    for (int32_t bit = MERGE_BITS; bit >= 0; bit--) {
        const int32_t gap = 1 << bit;
#pragma GCC unroll 64
        for (int32_t i = 0; i < first_count + second_count; i++) {
            const int32_t place = i + (1 << MERGE_BITS) - first_count;
            if (i + gap < first_count + second_count && (bit == MERGE_BITS || (place & gap))) {
                const byte_vector lower = min_bytes(values[i], values[i + gap]);
                values[i + gap] = max_bytes(values[i], values[i + gap]);
                values[i] = lower;
            }
        }
    }
}

FV_INLINE void copy_vectors(byte_vector *to, const byte_vector *from, int32_t count)
{
#pragma GCC unroll 64
    for (int32_t i = 0; i < count; i++)
        to[i] = from[i];
}

FV_INLINE void sort_row(const uint8_t *row, ptrdiff_t channels, int32_t size, byte_vector *sorted)
{
#pragma GCC unroll 64
    for (int32_t i = 0; i < size; i++)
        sorted[i] = load_bytes(row + i * channels);
#pragma GCC unroll 64
    for (int32_t i = 1; i < size; i += 2) {
        merge_sorted(sorted + i, 1, 1);
        merge_sorted(sorted, i, 2);
    }
}

/* If `taken` of the lower half come from `row`, the higher of the two lists' last is the median;
 * with any other split it is no lower. */
FV_INLINE byte_vector pick_median(const byte_vector *common, const byte_vector *row, int32_t size)
{
    const int32_t rank = size * size / 2;
    byte_vector median = common[rank];
#pragma GCC unroll 64
    for (int32_t taken = 1; taken <= size; taken++)
        median = min_bytes(median, max_bytes(common[rank - taken], row[taken - 1]));
    return median;
}

/* One vector's width of `height` rows, an even number. The first window's top left corner is
 * `offset` bytes into sources[0]. */
FV_INLINE void median_column(const uint8_t *const *sources, ptrdiff_t offset, ptrdiff_t channels,
                             uint8_t *const *targets, ptrdiff_t x, int32_t height, int32_t radius)
{
    const int32_t size = 2 * radius + 1;
    byte_vector rows[MAX_TILE_HEIGHT + MAX_NETWORK_SIZE][MAX_NETWORK_SIZE];
    byte_vector pairs[MAX_TILE_HEIGHT / 2 + MAX_NETWORK_RADIUS][2 * MAX_NETWORK_SIZE];
    sort_row(sources[0] + offset, channels, size, rows[0]);
    sort_row(sources[1] + offset, channels, size, rows[1]);

    for (int32_t y = 2 - 2 * radius; y < height; y += 2) {
        const int32_t last = y + 2 * radius;
        byte_vector merged[MAX_NETWORK_SIZE * MAX_NETWORK_SIZE], fresh[MAX_NETWORK_SIZE];
        sort_row(sources[last] + offset, channels, size, fresh);
        copy_vectors(rows[last], fresh, size);
        copy_vectors(merged, rows[last - 1], size);
        copy_vectors(merged + size, fresh, size);
        merge_sorted(merged, size, size);
        copy_vectors(pairs[last / 2 - 1], merged, 2 * size);
        sort_row(sources[last + 1] + offset, channels, size, fresh);
        copy_vectors(rows[last + 1], fresh, size);
        if (y < 0)
            continue;
#pragma GCC unroll 64
        for (int32_t pair = 1; pair < radius; pair++) {
            copy_vectors(merged + pair * 2 * size, pairs[y / 2 + pair - 1], 2 * size);
            merge_sorted(merged, pair * 2 * size, 2 * size);
        }
        store_bytes(targets[y] + x, pick_median(merged, rows[y], size));
        store_bytes(targets[y + 1] + x, pick_median(merged, fresh, size));
    }
}

/* What the first and the last vector of a row read, with the pixels at its ends repeated. */
FV_INLINE void copy_ends(const uint8_t *row, int32_t count, int32_t channels, int32_t reach,
                         uint8_t *left, uint8_t *right)
{
    memcpy(left + reach, row, 2 * BYTE_LANES);
    memcpy(right, row + count - 2 * BYTE_LANES, 2 * BYTE_LANES);
    for (int32_t c = 0; c < channels; c++) {
        for (int32_t i = c; i < reach; i += channels) {
            left[i] = row[c];
            right[2 * BYTE_LANES + i] = row[count - channels + c];
        }
    }
}

/* In tiles: a taller one shares more work, and a shorter one reads memory more in order. */
FV_INLINE void median_by_network(const struct fv_median_job *job, int32_t begin, int32_t end,
                                 int32_t radius, int32_t height)
{
    enum {
        LEFT,
        MIDDLE,
        RIGHT,
        SPANS,
        MAX_ROWS = MAX_TILE_HEIGHT + 2 * MAX_NETWORK_RADIUS
    };
    const int32_t channels = job->source.channels, reach = radius * channels;
    const int32_t count = job->source.width * channels;
    const int32_t bounds[SPANS + 1] = {0, BYTE_LANES, count - BYTE_LANES, count};
    uint8_t *unwanted = fv_scratch(count);

    for (int32_t top = begin; top < end; top += height) {
        uint8_t ends[MAX_ROWS][2][3 * BYTE_LANES], *targets[MAX_TILE_HEIGHT];
        const uint8_t *sources[SPANS][MAX_ROWS];
        for (int32_t y = 0; y < height + 2 * radius; y++) {
            const uint8_t *row = fv_clamped_row(&job->source, top + y - radius);
            copy_ends(row, count, channels, reach, ends[y][0], ends[y][1]);
            sources[LEFT][y] = ends[y][0];
            sources[MIDDLE][y] = row + BYTE_LANES - reach;
            sources[RIGHT][y] = ends[y][1] + BYTE_LANES - reach;
        }
        for (int32_t y = 0; y < height; y++)
            targets[y] = top + y < end ? fv_row(&job->target, top + y) : unwanted;
#pragma GCC unroll 1
        for (int32_t span = 0; span < SPANS; span++) {
            FOR_EACH_VECTOR (i, bounds[span + 1] - bounds[span], BYTE_LANES)
                median_column(sources[span], i, channels, targets, bounds[span] + i, height,
                              radius);
        }
    }
}

#endif
