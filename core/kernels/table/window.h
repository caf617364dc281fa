/* The arithmetic of the filters that look at a window around each pixel. */
#ifndef FOVEA_KERNELS_WINDOW_H
#define FOVEA_KERNELS_WINDOW_H

#include "kernels/table/filter.h"

/* Folds any index into [0, size) without repeating the ends: 2 1 | 0 1 2 3 | 2 1 0 1. */
FV_INLINE int32_t fv_mirror_index(int32_t index, int32_t size)
{
    if (index >= 0 && index < size)
        return index;
    const int32_t period = fv_max(2 * (size - 1), 1);
    const int32_t phase = (index < 0 ? -index : index) % period;
    return phase < size ? phase : period - phase;
}

FV_INLINE const uint8_t *fv_mirrored_row(const fv_plane *plane, int32_t y)
{
    return fv_row(plane, fv_mirror_index(y, plane->height));
}

/* Sets rows[-radius] to rows[radius] to those around row `y`. */
FV_INLINE void fv_mirrored_rows(const fv_plane *plane, int32_t y, int32_t radius,
                                const uint8_t **rows)
{
    rows[0] = fv_row(plane, y);
    for (int32_t step = 1; step <= radius; step++) {
        rows[-step] = fv_mirrored_row(plane, y - step);
        rows[step] = fv_mirrored_row(plane, y + step);
    }
}

/* Fills `radius` pixels beyond each end of a row of sums that is as wide as `plane`. */
FV_INLINE void fv_mirror_margins(uint16_t *row, const fv_plane *plane, int32_t radius)
{
    const int32_t width = plane->width, channels = plane->channels;
    for (int32_t c = 0; c < channels; c++) {
        uint16_t *first = row + c, *last = first + (width - 1) * channels;
        /* A margin wider than the row goes on to mirror the other margin. */
        for (ptrdiff_t step = channels; step <= radius * channels; step += channels) {
            const ptrdiff_t inward = width > 1 ? step : 0;
            first[-step] = first[inward];
            last[step] = last[-inward];
        }
    }
}

FV_INLINE uint8_t fv_rounded_mean(uint32_t sum, uint32_t count)
{
    return (uint8_t)((sum + count / 2) / count);
}

/* Of the rows that fv_mirrored_rows() gives. Exact, with 8 bits of fraction. */
FV_INLINE uint16_t fv_weigh_column(const uint8_t *const *rows, int32_t index,
                                   const uint8_t *weights, int32_t radius)
{
    int32_t sum = rows[0][index] * weights[0];
    for (int32_t step = 1; step <= radius; step++)
        sum += (rows[-step][index] + rows[step][index]) * weights[step];
    return (uint16_t)sum;
}

/* Half a level, and about what fv_weigh_row() loses by rounding each product down. */
FV_INLINE uint16_t fv_row_rounding(int32_t radius)
{
    return (uint16_t)(128 + radius / 2);
}

/* Every term fits in 16 bits, which doubles the lanes for at most a quarter of a level. */
FV_INLINE uint8_t fv_weigh_row(const uint16_t *centre, int32_t channels, const uint8_t *weights,
                               int32_t radius)
{
    int32_t sum = fv_row_rounding(radius) + (centre[0] * weights[0] >> 8);
    for (int32_t step = 1; step <= radius; step++) {
        const int32_t average = (centre[-step * channels] + centre[step * channels] + 1) >> 1;
        sum += average * weights[step] >> 7;
    }
    return (uint8_t)(sum >> 8);
}

FV_INLINE const uint8_t *fv_clamped_row(const fv_plane *plane, int32_t y)
{
    return fv_row(plane, fv_clamp(y, 0, plane->height - 1));
}

#endif
