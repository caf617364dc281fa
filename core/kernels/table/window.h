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

/* Fills `radius` pixels beyond each end of a row of sums that is as wide as `plane`. */
FV_INLINE void fv_mirror_margins(uint16_t *row, const fv_plane *plane, int32_t radius)
{
    const int32_t width = plane->width, channels = plane->channels;
    for (int32_t step = 1; step <= radius; step++) {
        const int32_t left = fv_mirror_index(step, width), right = width - 1 - left;
        for (int32_t c = 0; c < channels; c++) {
            row[-step * channels + c] = row[left * channels + c];
            row[(width - 1 + step) * channels + c] = row[right * channels + c];
        }
    }
}

FV_INLINE uint8_t fv_rounded_mean(uint32_t sum, uint32_t count)
{
    return (uint8_t)((sum + count / 2) / count);
}

#endif
