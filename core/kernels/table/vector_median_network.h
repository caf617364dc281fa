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
    MERGE_BITS = 5, /* no list that is merged is longer than 2 to this power */
    TILE_ROWS = 24,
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

/* One vector's width of `height` rows. `source` is the corner of the first window. */
FV_INLINE void median_column(const uint8_t *source, ptrdiff_t source_stride, ptrdiff_t channels,
                             uint8_t *target, ptrdiff_t target_stride, int32_t height,
                             int32_t radius)
{
    const int32_t size = 2 * radius + 1;
    byte_vector rows[TILE_ROWS + MAX_NETWORK_SIZE][MAX_NETWORK_SIZE];
    byte_vector pairs[TILE_ROWS / 2 + MAX_NETWORK_RADIUS][2 * MAX_NETWORK_SIZE];
    sort_row(source, channels, size, rows[0]);
    sort_row(source + source_stride, channels, size, rows[1]);

    for (int32_t y = 2 - 2 * radius; y < height; y += 2) {
        const int32_t last = y + 2 * radius;
        byte_vector merged[MAX_NETWORK_SIZE * MAX_NETWORK_SIZE], fresh[MAX_NETWORK_SIZE];
        sort_row(source + last * source_stride, channels, size, fresh);
        copy_vectors(rows[last], fresh, size);
        copy_vectors(merged, rows[last - 1], size);
        copy_vectors(merged + size, fresh, size);
        merge_sorted(merged, size, size);
        copy_vectors(pairs[last / 2 - 1], merged, 2 * size);
        sort_row(source + (last + 1) * source_stride, channels, size, fresh);
        copy_vectors(rows[last + 1], fresh, size);
        if (y < 0)
            continue;
#pragma GCC unroll 64
        for (int32_t pair = 1; pair < radius; pair++) {
            copy_vectors(merged + pair * 2 * size, pairs[y / 2 + pair - 1], 2 * size);
            merge_sorted(merged, pair * 2 * size, 2 * size);
        }
        store_bytes(target + y * target_stride, pick_median(merged, rows[y], size));
        if (y + 1 < height)
            store_bytes(target + (y + 1) * target_stride, pick_median(merged, fresh, size));
    }
}

FV_INLINE void median_by_network(const struct fv_median_job *job, int32_t begin, int32_t end,
                                 int32_t radius)
{
    const int32_t channels = job->source.channels, reach = radius * channels;
    const int32_t count = job->source.width * channels;
    /* An odd number of cache lines, so that the rows of a column do not evict one another. */
    const ptrdiff_t stride = whole_lines(count + 2 * reach) | 64;
    uint8_t *padded = fv_scratch(stride * (TILE_ROWS + 2 * radius));

    for (int32_t top = begin; top < end; top += TILE_ROWS) {
        const int32_t height = fv_min(TILE_ROWS, end - top);
        for (int32_t y = 0; y < height + height % 2 + 2 * radius; y++) {
            const uint8_t *source = fv_clamped_row(&job->source, top + y - radius);
            uint8_t *row = padded + y * stride;
            memcpy(row + reach, source, count);
            for (int32_t c = 0; c < channels; c++) {
                for (int32_t i = c; i < reach; i += channels) {
                    row[i] = source[c];
                    row[reach + count + i] = source[count - channels + c];
                }
            }
        }
        FOR_EACH_VECTOR (i, count, BYTE_LANES)
            median_column(padded + i, stride, channels, fv_row(&job->target, top) + i,
                          job->target.stride, height, radius);
    }
}

#endif
