/* AVX2's part of table/blocks.h. */
#ifndef FOVEA_KERNELS_X86_BLOCKS_H
#define FOVEA_KERNELS_X86_BLOCKS_H

#include "kernels/table/lanes.h"

typedef uint8_t byte_block __attribute__((vector_size(16)));
typedef int16_t short_vector __attribute__((vector_size(32)));
typedef int32_t int_vector __attribute__((vector_size(32)));
typedef float float_vector __attribute__((vector_size(32)));

/* Each block from `apart` bytes after the one before. */
FV_INLINE byte_vector load_blocks(const uint8_t *from, ptrdiff_t apart)
{
    return (byte_vector)_mm256_loadu2_m128i((const __m128i *)(from + apart), (const __m128i *)from);
}

FV_INLINE void store_blocks(uint8_t *to, ptrdiff_t apart, byte_vector bytes)
{
    _mm256_storeu2_m128i((__m128i *)(to + apart), (__m128i *)to, (__m256i)bytes);
}

FV_INLINE int_vector load_as_ints(const uint8_t *from)
{
    return (int_vector)_mm256_cvtepu8_epi32(_mm_loadu_si64(from));
}

/* Fills block `b` with the eight bytes at `offsets[4 * b]` and those at `offsets[4 * b + 1]`.
 * Plain loads, because the gather instructions are slower on many processors. */
FV_INLINE byte_vector gather_eights(const uint8_t *base, const int32_t *offsets)
{
    __m256i eights[4];
    for (int32_t i = 0; i < 4; i++)
        eights[i] = _mm256_broadcastq_epi64(_mm_loadu_si64(base + offsets[i / 2 * 4 + i % 2]));
    return (byte_vector)_mm256_blend_epi32(_mm256_blend_epi32(eights[0], eights[1], 0x0c),
                                           _mm256_blend_epi32(eights[2], eights[3], 0xc0), 0xf0);
}

/* Rearranges each block by the 16 indices of `order`, in which NO_BYTE gives zero. */
FV_INLINE byte_vector shuffle_blocks(byte_vector bytes, const uint8_t *order)
{
    return (byte_vector)_mm256_shuffle_epi8(
        (__m256i)bytes, _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)order)));
}

FV_INLINE byte_block shuffle_block(byte_block bytes, byte_block order)
{
    return (byte_block)_mm_shuffle_epi8((__m128i)bytes, (__m128i)order);
}

/* The same with an order for each block. */
FV_INLINE byte_vector shuffle_each_block(byte_vector bytes, byte_vector orders)
{
    return (byte_vector)_mm256_shuffle_epi8((__m256i)bytes, (__m256i)orders);
}

FV_INLINE byte_vector reverse_blocks(byte_vector bytes)
{
    return (byte_vector)_mm256_permute4x64_epi64((__m256i)bytes, _MM_SHUFFLE(1, 0, 3, 2));
}

/* Alternates the `size`-byte elements, 1 or 2, of the lower halves of the blocks. */
FV_INLINE byte_vector zip_lower(byte_vector a, byte_vector b, int32_t size)
{
    return (byte_vector)(size == 1 ? _mm256_unpacklo_epi8((__m256i)a, (__m256i)b)
                                   : _mm256_unpacklo_epi16((__m256i)a, (__m256i)b));
}

FV_INLINE byte_vector zip_upper(byte_vector a, byte_vector b, int32_t size)
{
    return (byte_vector)(size == 1 ? _mm256_unpackhi_epi8((__m256i)a, (__m256i)b)
                                   : _mm256_unpackhi_epi16((__m256i)a, (__m256i)b));
}

/* Each block has `lower`'s elements and then `upper`'s, clamped to the narrower type. */
FV_INLINE short_vector pack_ints(int_vector lower, int_vector upper)
{
    return (short_vector)_mm256_packs_epi32((__m256i)lower, (__m256i)upper);
}

FV_INLINE byte_vector pack_shorts(short_vector lower, short_vector upper)
{
    return (byte_vector)_mm256_packus_epi16((__m256i)lower, (__m256i)upper);
}

/* `even` times each pair's first byte plus `odd` times its second, which must fit. */
FV_INLINE short_vector weigh_byte_pairs(byte_vector pairs, int8_t even, int8_t odd)
{
    const __m256i weights = _mm256_set1_epi16((int16_t)((uint8_t)even | (uint8_t)odd << 8));
    return (short_vector)_mm256_maddubs_epi16((__m256i)pairs, weights);
}

/* The same for pairs of shorts, with a pair of weights in each int. */
FV_INLINE int_vector weigh_short_pairs(byte_vector pairs, int_vector weights)
{
    return (int_vector)_mm256_madd_epi16((__m256i)pairs, (__m256i)weights);
}

/* The upper 16 bits of each product, where no short of `a` is the lowest there is. */
FV_INLINE short_vector multiply_shorts_high(short_vector a, short_vector b)
{
    return (short_vector)_mm256_mulhi_epi16((__m256i)a, (__m256i)b);
}

FV_INLINE word_vector add_words_clamped(word_vector a, word_vector b)
{
    return (word_vector)_mm256_adds_epu16((__m256i)a, (__m256i)b);
}

/* NaN becomes `low`. */
FV_INLINE float_vector clamp_floats(float_vector values, float low, float high)
{
    return _mm256_min_ps(_mm256_max_ps(values, _mm256_set1_ps(low)), _mm256_set1_ps(high));
}

FV_INLINE bool any_negative(int_vector values)
{
    return _mm256_movemask_ps((__m256)values) != 0;
}

FV_INLINE bool all_negative(int_vector values)
{
    return _mm256_movemask_ps((__m256)values) == 0xff;
}

/* Byte i of each block from `a`, `b` or `c`, as i % 3 is 0, 1 or 2. As 16 % 3 is 1, the three
 * blocks of 16 pixels hold different channels at every i. */
FV_INLINE byte_vector braid(byte_vector a, byte_vector b, byte_vector c)
{
#define SECOND(i, unused) ((i) % 3 == 1 ? -1 : 0)
#define THIRD(i, unused) ((i) % 3 == 2 ? -1 : 0)
    const __m256i second = _mm256_setr_epi8(EACH_BYTE(SECOND, 0), EACH_BYTE(SECOND, 0));
    const __m256i third = _mm256_setr_epi8(EACH_BYTE(THIRD, 0), EACH_BYTE(THIRD, 0));
#undef SECOND
#undef THIRD
    return (byte_vector)_mm256_blendv_epi8(_mm256_blendv_epi8((__m256i)a, (__m256i)b, second),
                                           (__m256i)c, third);
}

/* Splits pixels of three bytes into channels, with each block's 16 pixels `apart` bytes on. */
FV_INLINE void load_channels_apart(const uint8_t *from, ptrdiff_t apart, byte_vector *channels)
{
#define PLACE(pixel, channel) ((3 * (pixel) + (channel)) % 16)
    static const uint8_t orders[3][16] = {
        {EACH_BYTE(PLACE, 0)}, {EACH_BYTE(PLACE, 1)}, {EACH_BYTE(PLACE, 2)}};
#undef PLACE
    const byte_vector first = load_blocks(from, apart), second = load_blocks(from + 16, apart);
    const byte_vector third = load_blocks(from + 32, apart);
    channels[0] = shuffle_blocks(braid(first, third, second), orders[0]);
    channels[1] = shuffle_blocks(braid(second, first, third), orders[1]);
    channels[2] = shuffle_blocks(braid(third, second, first), orders[2]);
}

FV_INLINE void store_channels(uint8_t *to, byte_vector a, byte_vector b, byte_vector c)
{
#define PIXEL(place, channel) ((((channel) + 2 * (place)) % 3 * 16 + (place)) / 3)
    static const uint8_t orders[3][16] = {
        {EACH_BYTE(PIXEL, 0)}, {EACH_BYTE(PIXEL, 1)}, {EACH_BYTE(PIXEL, 2)}};
#undef PIXEL
    a = shuffle_blocks(a, orders[0]);
    b = shuffle_blocks(b, orders[1]);
    c = shuffle_blocks(c, orders[2]);
    const __m256i first = (__m256i)braid(a, b, c), second = (__m256i)braid(b, c, a);
    const __m256i third = (__m256i)braid(c, a, b);
    store_bytes(to, (byte_vector)_mm256_inserti128_si256(first, _mm256_castsi256_si128(second), 1));
    store_bytes(to + 32, (byte_vector)_mm256_blend_epi32(third, first, 0xf0));
    store_bytes(to + 64, (byte_vector)_mm256_permute2x128_si256(second, third, 0x31));
}

#endif
