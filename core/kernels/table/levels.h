/* The arithmetic of the filters that map old levels to new.
 *
 * A level runs from 0 (black) to 255 (white). A value is the byte that stores it, which in limited
 * range runs from 16 to 235. Rules are stated in levels, and their tables are indexed by values.
 * Floating point appears only where OpenCV's result hangs on it, and never as a product that is
 * then added to, which some compilers would fuse. */
#ifndef FOVEA_KERNELS_LEVELS_H
#define FOVEA_KERNELS_LEVELS_H

#include "kernels/table/filter.h"

#include <math.h>

/* Those of OpenCV's YCrCb. */
enum {
    FV_YCRCB_BITS = 14,
    FV_YCRCB_RED = 4899,
    FV_YCRCB_GREEN = 9617,
    FV_YCRCB_BLUE = 1868,
};

FV_INLINE uint8_t fv_level_of_value(int32_t value, bool limited)
{
    return (uint8_t)(limited ? ((fv_clamp(value, 16, 235) - 16) * 255 + 109) / 219 : value);
}

FV_INLINE uint8_t fv_value_of_level(int32_t level, bool limited)
{
    return (uint8_t)(limited ? 16 + (level * 219 + 127) / 255 : level);
}

FV_INLINE uint8_t fv_luma_at(const uint8_t *row, int32_t x, enum fv_luma_source luma)
{
    if (luma == FV_EACH_BYTE)
        return row[x];
    const uint8_t *pixel = row + 3 * x;
    const int32_t red = luma == FV_LUMA_OF_RGB ? 0 : 2;
    const int32_t sum =
        FV_YCRCB_RED * pixel[red] + FV_YCRCB_GREEN * pixel[1] + FV_YCRCB_BLUE * pixel[2 - red];
    return (uint8_t)((sum + (1 << (FV_YCRCB_BITS - 1))) >> FV_YCRCB_BITS);
}

/* Copies pixel `x` with its luma changed. Moving three channels alike keeps Cr and Cb. */
FV_INLINE void fv_change_luma(const uint8_t *source, uint8_t *target, int32_t x,
                              enum fv_luma_source luma, int32_t before, int32_t after)
{
    if (luma == FV_EACH_BYTE) {
        target[x] = (uint8_t)after;
        return;
    }
    for (int32_t i = 3 * x; i < 3 * x + 3; i++)
        target[i] = (uint8_t)fv_clamp(source[i] + after - before, 0, 255);
}

/* How many luma values a row of `plane` has. */
FV_INLINE int32_t fv_luma_count(const fv_plane *plane, enum fv_luma_source luma)
{
    return luma == FV_EACH_BYTE ? plane->width * plane->channels : plane->width;
}

FV_INLINE uint8_t fv_share_of_white(uint32_t count, uint32_t total)
{
    return (uint8_t)fv_min((int32_t)rintf((float)count * (255.0f / (float)total)), 255);
}

/* The darkest level present becomes black. A picture of one level stays as it is. */
FV_INLINE void fv_equalize_levels(const uint32_t *counts, uint32_t total, uint8_t *levels)
{
    int32_t darkest = 0;
    while (darkest < FV_LEVELS - 1 && counts[darkest] == 0)
        darkest++;
    const uint32_t rest = total - counts[darkest];
    uint32_t sum = 0;
    for (int32_t level = 0; level < FV_LEVELS; level++) {
        sum += level > darkest ? counts[level] : 0;
        levels[level] = rest ? fv_share_of_white(sum, rest) : (uint8_t)level;
    }
}

/* What is cut off above `clip` is shared out: evenly, and the remainder at even intervals. */
FV_INLINE void fv_equalize_clipped_levels(const uint32_t *counts, uint32_t total, uint32_t clip,
                                          uint8_t *levels)
{
    uint32_t excess = 0;
    for (int32_t level = 0; level < FV_LEVELS; level++)
        excess += counts[level] > clip ? counts[level] - clip : 0;
    const int32_t remainder = (int32_t)(excess % FV_LEVELS);
    const int32_t interval = FV_LEVELS / fv_max(remainder, 1);
    uint32_t sum = 0;
    for (int32_t level = 0, next = 0; level < FV_LEVELS; level++) {
        sum += (counts[level] < clip ? counts[level] : clip) + excess / FV_LEVELS;
        if (level == next && next < remainder * interval) {
            sum++;
            next += interval;
        }
        levels[level] = fv_share_of_white(sum, total);
    }
}

/* The top of the darker of two classes, chosen for the most variance between them. */
FV_INLINE int32_t fv_otsu_level(const uint32_t *counts, uint32_t total)
{
    int64_t sum = 0, dark_sum = 0, dark = 0;
    for (int32_t level = 0; level < FV_LEVELS; level++)
        sum += (int64_t)level * counts[level];
    int32_t best = 0;
    double most = 0;
    for (int32_t level = 0; level < FV_LEVELS; level++) {
        dark += counts[level];
        dark_sum += (int64_t)level * counts[level];
        const int64_t light = total - dark;
        if (dark == 0 || light == 0)
            continue;
        const double gap = (double)((sum - dark_sum) * dark - dark_sum * light);
        const double variance = gap * gap / (double)(dark * light);
        if (variance > most) {
            most = variance;
            best = level;
        }
    }
    return best;
}

FV_INLINE uint8_t fv_mask_value(int32_t level, int32_t threshold, bool inverted)
{
    return (level > threshold) != inverted ? 255 : 0;
}

FV_INLINE void fv_make_level_table(const struct fv_level_table_job *job, int32_t index)
{
    const uint32_t *parts = job->counts + (size_t)index * job->parts * FV_LEVELS;
    uint8_t *table = job->tables + (size_t)index * FV_LEVELS;
    uint32_t counts[FV_LEVELS] = {0}, total = 0;
    for (int32_t value = 0; value < FV_LEVELS; value++) {
        uint32_t count = 0;
        for (int32_t part = 0; part < job->parts; part++)
            count += parts[part * FV_LEVELS + value];
        counts[fv_level_of_value(value, job->limited)] += count;
        total += count;
    }
    if (job->rule == FV_RULE_OTSU || job->rule == FV_RULE_INVERTED_OTSU) {
        const int32_t threshold = fv_otsu_level(counts, total);
        for (int32_t value = 0; value < FV_LEVELS; value++)
            table[value] = fv_mask_value(fv_level_of_value(value, job->limited), threshold,
                                         job->rule == FV_RULE_INVERTED_OTSU);
        return;
    }
    uint8_t levels[FV_LEVELS];
    if (job->rule == FV_RULE_EQUALIZE)
        fv_equalize_levels(counts, total, levels);
    else
        fv_equalize_clipped_levels(counts, total, job->clip, levels);
    const bool stored_limited = job->limited && job->rule == FV_RULE_EQUALIZE;
    for (int32_t value = 0; value < FV_LEVELS; value++)
        table[value] =
            fv_value_of_level(levels[fv_level_of_value(value, job->limited)], stored_limited);
}

/* Where a pixel lies between the centres of two tiles, along one axis. */
struct fv_between_tiles {
    int32_t first, second; /* the same beyond the outermost centres */
    int32_t weight;        /* of the second, in 15 bits */
};

FV_INLINE struct fv_between_tiles fv_find_tiles(int32_t position, int32_t tile_size, int32_t tiles)
{
    const int32_t halves = 2 * position + tile_size, next = halves / (2 * tile_size);
    const struct fv_between_tiles found = {fv_max(next - 1, 0), fv_min(next, tiles - 1),
                                           (halves % (2 * tile_size) << 14) / tile_size};
    return found;
}

FV_INLINE uint8_t fv_blend_values(int32_t first, int32_t second, int32_t weight)
{
    return (uint8_t)((first * ((1 << 15) - weight) + second * weight + (1 << 14)) >> 15);
}

FV_INLINE const uint8_t *fv_tile_table(const struct fv_blend_tables_job *job, int32_t column,
                                       int32_t row)
{
    return job->tables + (row * job->columns + column) * FV_LEVELS;
}

/* Down first, and rounded, so that a whole row can share the blended tables. */
FV_INLINE uint8_t fv_blend_entries(const struct fv_blend_tables_job *job, uint8_t value,
                                   struct fv_between_tiles x, struct fv_between_tiles y)
{
    const uint8_t left = fv_blend_values(fv_tile_table(job, x.first, y.first)[value],
                                         fv_tile_table(job, x.first, y.second)[value], y.weight);
    const uint8_t right = fv_blend_values(fv_tile_table(job, x.second, y.first)[value],
                                          fv_tile_table(job, x.second, y.second)[value], y.weight);
    return fv_value_of_level(fv_blend_values(left, right, x.weight), job->limited);
}

#endif
