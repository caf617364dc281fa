/* The bilinear blend of sampling.h, a vector at a time. */
#ifndef FOVEA_KERNELS_VECTOR_BLEND_H
#define FOVEA_KERNELS_VECTOR_BLEND_H

#include "kernels/table/blocks.h"
#include "kernels/table/sampling.h"

/* A weight as its distance from a half, which lets it fill all of a short. */
FV_INLINE int16_t centered_weight(int32_t weight)
{
    return (int16_t)((weight - FV_TAP_ONE / 2) * (1 << (16 - FV_TAP_BITS)));
}

/* fv_blend_across() of each pair of bytes: their mean, plus a share of their difference. */
FV_INLINE word_vector blend_across(byte_vector pairs, const int16_t *centered_weights)
{
    const int8_t half = 1 << (FV_CARRY_BITS - 1);
    const short_vector weights = (short_vector)load_bytes((const uint8_t *)centered_weights);
    const short_vector half_difference = weigh_byte_pairs(pairs, -half, half);
    return (word_vector)(weigh_byte_pairs(pairs, half, half) +
                         multiply_shorts_high(half_difference + half_difference, weights));
}

/* fv_blend_down() of BYTE_LANES samples. */
FV_INLINE byte_vector blend_down(const uint16_t *top, const uint16_t *bottom, int32_t weight)
{
    word_vector halves[2];
    for (int32_t i = 0; i < 2; i++) {
        const word_vector sum =
            multiply_high(load_words(top + i * WORD_LANES), repeat_word(FV_TAP_ONE - weight)) +
            multiply_high(load_words(bottom + i * WORD_LANES), repeat_word(weight));
        halves[i] = (sum + 2) >> 2;
    }
    return narrow_words(halves[0], halves[1]);
}

/* The last two source rows that were blended across, which the next target row may need again. */
struct row_cache {
    uint16_t *rows[2];
    int32_t held[2];
};

FV_INLINE uint16_t *cached_row(const struct row_cache *cache, int32_t y)
{
    return cache->rows[y % 2];
}

/* Gives both rows their places. Lists those that the caller has yet to fill, and counts them. A row
 * with no weight is not worth reading, so `rows` is changed to leave it out. */
FV_INLINE int32_t claim_rows(struct row_cache *cache, struct fv_taps *rows, int32_t *missing)
{
    if (rows->weight == 0)
        rows->second = rows->first;
    int32_t count = 0;
    for (int32_t y = rows->first; y <= rows->second; y++) {
        if (cache->held[y % 2] != y)
            missing[count++] = y;
        cache->held[y % 2] = y;
    }
    return count;
}

#endif
