/* The mean filter in vectors. Column sums slide down the plane. Along a row, a narrow window adds
 * its columns one by one, and a wide one is the difference of two running totals. */
#ifndef FOVEA_KERNELS_VECTOR_MEAN_H
#define FOVEA_KERNELS_VECTOR_MEAN_H

#include "kernels/table/lanes.h"
#include "kernels/table/window.h"

/* totals[i] = columns[i] + totals[i - channels], modulo 2^32, in whole vectors of words. */
FV_INLINE void running_totals(const uint16_t *columns, uint32_t *totals, int32_t count,
                              int32_t channels);

/* (ends[i] - starts[i] + half) * multiplier >> (32 + shift) */
FV_INLINE word_vector divide_differences(const uint32_t *starts, const uint32_t *ends,
                                         uint32_t half, uint32_t multiplier, int32_t shift);

/* Dividing is multiplying by a reciprocal of `bits` bits, rounded up, and keeping the top of the
 * product. That is exact for dividends below 2^(bits - 1). */
struct reciprocal {
    uint32_t multiplier;
    int32_t shift;
};

FV_INLINE struct reciprocal reciprocal_of(uint32_t divisor, int32_t bits)
{
    const int32_t shift = 31 - __builtin_clz(divisor);
    return (struct reciprocal){(uint32_t)((1ull << (bits + shift)) / divisor + 1), shift};
}

FV_INLINE word_vector narrow_mean(const uint16_t *columns, ptrdiff_t channels, int32_t radius)
{
    const int32_t area = (2 * radius + 1) * (2 * radius + 1);
    const struct reciprocal by = reciprocal_of(area, 16);
    word_vector sum = repeat_word(area / 2);
    for (int32_t x = -radius; x <= radius; x++)
        sum += load_words(columns + x * channels);
    return multiply_high(sum, repeat_word(by.multiplier)) >> by.shift;
}

FV_INLINE void narrow_mean_row(const uint16_t *columns, uint8_t *target, int32_t count,
                               int32_t channels, int32_t radius)
{
    FOR_EACH_VECTOR (i, count, BYTE_LANES)
        store_bytes(target + i,
                    narrow_words(narrow_mean(columns + i, channels, radius),
                                 narrow_mean(columns + i + WORD_LANES, channels, radius)));
}

static void wide_mean_row(const uint16_t *columns, uint32_t *totals, uint8_t *target, int32_t count,
                          int32_t channels, int32_t radius)
{
    const int32_t size = 2 * radius + 1, reach = radius * channels;
    if (channels == 1)
        running_totals(columns - reach, totals, count + 2 * reach, 1);
    else if (channels == 2)
        running_totals(columns - reach, totals, count + 2 * reach, 2);
    else
        running_totals(columns - reach, totals, count + 2 * reach, 3);

    const struct reciprocal by = reciprocal_of(size * size, 32);
    const uint32_t *starts = totals - channels, *ends = totals + 2 * reach, half = size * size / 2;
    FOR_EACH_VECTOR (i, count, BYTE_LANES) {
        const ptrdiff_t j = i + WORD_LANES;
        store_bytes(
            target + i,
            narrow_words(divide_differences(starts + i, ends + i, half, by.multiplier, by.shift),
                         divide_differences(starts + j, ends + j, half, by.multiplier, by.shift)));
    }
}

/* In place, so the last vector, which may overlap another, is worked out first. */
FV_INLINE void slide_columns(uint16_t *columns, const uint8_t *entering, const uint8_t *leaving,
                             int32_t count)
{
    const ptrdiff_t last = count - WORD_LANES;
    const word_vector tail =
        load_words(columns + last) + load_widened(entering + last) - load_widened(leaving + last);
#pragma GCC unroll 2
    for (ptrdiff_t i = 0; i < last; i += WORD_LANES)
        store_words(columns + i, load_words(columns + i) + load_widened(entering + i) -
                                     load_widened(leaving + i));
    store_words(columns + last, tail);
}

FV_INLINE void vector_mean(const struct fv_mean_job *job, int32_t begin, int32_t end)
{
    const fv_plane *source = &job->source;
    const int32_t radius = job->radius, channels = source->channels;
    const int32_t count = source->width * channels;
    if (count < BYTE_LANES) {
        fv_mean_c(job, begin, end);
        return;
    }
    const int32_t margin = whole_lines(radius * channels + WORD_LANES);
    const int32_t length = whole_lines(count) + 2 * margin;
    const size_t size = length * (sizeof(uint32_t) + sizeof(uint16_t)) + count;
    uint32_t *memory = memset(fv_scratch(size), 0, size);
    uint32_t *totals = memory + WORD_LANES; /* after some zeros */
    uint16_t *columns = (uint16_t *)(memory + length) + margin;
    const uint8_t *zeros = (uint8_t *)(columns - margin + length);

    for (int32_t y = begin - 2 * radius; y < end; y++) {
        slide_columns(columns, fv_mirrored_row(source, y + radius),
                      y > begin ? fv_mirrored_row(source, y - radius - 1) : zeros, count);
        if (y < begin)
            continue;
        fv_mirror_margins(columns, source, radius);
        uint8_t *target = fv_row(&job->target, y);
        if (radius == 1)
            narrow_mean_row(columns, target, count, channels, 1);
        else if (radius == 2)
            narrow_mean_row(columns, target, count, channels, 2);
        else if (radius == 3)
            narrow_mean_row(columns, target, count, channels, 3);
        else if (radius == 4)
            narrow_mean_row(columns, target, count, channels, 4);
        else
            wide_mean_row(columns, totals, target, count, channels, radius);
    }
}

#endif
