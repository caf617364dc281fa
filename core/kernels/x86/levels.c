#include "kernels/table/vector_levels.h"

/* A shuffle looks up 16 entries, and gives zero for a negative index. Lowering the index by 16 a
 * step therefore reads every part up to a value's own. Each part is stored XORed with the one
 * before, so that all but the last one read cancel. The table's two halves share the indices. */
FV_INLINE struct vector_table prepare_table(const uint8_t *table)
{
    struct vector_table prepared;
    for (int32_t i = 0; i < 16; i++) {
        __m128i part = _mm_loadu_si128((const __m128i *)table + i);
        if (i % 8 != 0)
            part = _mm_xor_si128(part, _mm_loadu_si128((const __m128i *)table + i - 1));
        prepared.parts[i] = (byte_vector)_mm256_broadcastsi128_si256(part);
    }
    return prepared;
}

FV_INLINE byte_vector look_up_bytes(const struct vector_table *table, byte_vector values)
{
    __m256i index = (__m256i)(values & 0x7f);
    __m256i lower = _mm256_setzero_si256(), upper = lower;
    for (int32_t i = 0; i < 8; i++) {
        lower ^= _mm256_shuffle_epi8((__m256i)table->parts[i], index);
        upper ^= _mm256_shuffle_epi8((__m256i)table->parts[i + 8], index);
        index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
        /* Or else GCC does all the shuffles first, and runs out of registers. */
        __asm__("" : "+x"(lower), "+x"(upper), "+x"(index));
    }
    return (byte_vector)_mm256_blendv_epi8(lower, upper, (__m256i)values);
}

/* Four pixels from `skip` bytes into each half, whose loads are 16 pixels apart. */
FV_INLINE __m256i luma_of_eight(const uint8_t *from, int8_t skip, __m256i outer_weights)
{
    const __m256i bytes = _mm256_loadu2_m128i((const __m128i *)(from + 48), (const __m128i *)from);
    const __m128i outer = _mm_setr_epi8(0, -9, 2, -9, 3, -9, 5, -9, 6, -9, 8, -9, 9, -9, 11, -9);
    const __m128i green =
        _mm_setr_epi8(1, -9, -9, -9, 4, -9, -9, -9, 7, -9, -9, -9, 10, -9, -9, -9);
    const __m256i outers = _mm256_shuffle_epi8(
        bytes, _mm256_broadcastsi128_si256(_mm_add_epi8(outer, _mm_set1_epi8(skip))));
    const __m256i greens = _mm256_shuffle_epi8(
        bytes, _mm256_broadcastsi128_si256(_mm_add_epi8(green, _mm_set1_epi8(skip))));
    const __m256i sum =
        _mm256_add_epi32(_mm256_madd_epi16(outers, outer_weights),
                         _mm256_madd_epi16(greens, _mm256_set1_epi32(FV_YCRCB_GREEN)));
    return _mm256_srli_epi32(sum, FV_YCRCB_BITS - 1);
}

FV_INLINE byte_vector luma_of_pixels(const uint8_t *pixels, enum fv_luma_source luma)
{
    const __m256i weights =
        _mm256_set1_epi32(luma == FV_LUMA_OF_RGB ? FV_YCRCB_RED | FV_YCRCB_BLUE << 16
                                                 : FV_YCRCB_BLUE | FV_YCRCB_RED << 16);
    /* These are twice the luma; averaging with zero halves and rounds them. */
    const __m256i first = _mm256_packus_epi32(luma_of_eight(pixels, 0, weights),
                                              luma_of_eight(pixels + 12, 0, weights));
    const __m256i second = _mm256_packus_epi32(luma_of_eight(pixels + 24, 0, weights),
                                               luma_of_eight(pixels + 32, 4, weights));
    const __m256i zero = _mm256_setzero_si256();
    return (byte_vector)_mm256_packus_epi16(_mm256_avg_epu16(first, zero),
                                            _mm256_avg_epu16(second, zero));
}

/* Part 0, 1 or 2 of the 96 bytes in which each of `bytes` comes three times. */
FV_INLINE __m256i triple(__m256i bytes, int32_t part)
{
    static const uint8_t thirds[96] = {
        0, 0, 0, 1, 1, 1, 2,  2,  2,  3,  3,  3,  4,  4,  4,  5,  5,  5,  6,  6,  6,  7,  7,  7,
        8, 8, 8, 9, 9, 9, 10, 10, 10, 11, 11, 11, 12, 12, 12, 13, 13, 13, 14, 14, 14, 15, 15, 15,
        0, 0, 0, 1, 1, 1, 2,  2,  2,  3,  3,  3,  4,  4,  4,  5,  5,  5,  6,  6,  6,  7,  7,  7,
        8, 8, 8, 9, 9, 9, 10, 10, 10, 11, 11, 11, 12, 12, 12, 13, 13, 13, 14, 14, 14, 15, 15, 15,
    };
    if (part == 0)
        bytes = _mm256_permute2x128_si256(bytes, bytes, 0x00);
    else if (part == 2)
        bytes = _mm256_permute2x128_si256(bytes, bytes, 0x11);
    return _mm256_shuffle_epi8(bytes, (__m256i)load_bytes(thirds + 32 * part));
}

FV_INLINE void change_pixels(const uint8_t *source, uint8_t *target, byte_vector before,
                             byte_vector after)
{
    const __m256i rise = _mm256_subs_epu8((__m256i)after, (__m256i)before);
    const __m256i fall = _mm256_subs_epu8((__m256i)before, (__m256i)after);
    for (int32_t part = 0; part < 3; part++) {
        const __m256i risen =
            _mm256_adds_epu8((__m256i)load_bytes(source + 32 * part), triple(rise, part));
        store_bytes(target + 32 * part, (byte_vector)_mm256_subs_epu8(risen, triple(fall, part)));
    }
}

FV_INLINE __m256i blend_words(__m256i first, __m256i second, const uint16_t *weights)
{
    /* Unpacking leaves the words of each half 16 lanes apart. */
    const __m256i spread =
        _mm256_loadu2_m128i((const __m128i *)(weights + 16), (const __m128i *)weights);
    return _mm256_add_epi16(first, _mm256_mulhrs_epi16(_mm256_sub_epi16(second, first), spread));
}

FV_INLINE byte_vector blend_bytes(byte_vector first, byte_vector second, const uint16_t *weights)
{
    const __m256i a = (__m256i)first, b = (__m256i)second, zero = _mm256_setzero_si256();
    return (byte_vector)_mm256_packus_epi16(
        blend_words(_mm256_unpacklo_epi8(a, zero), _mm256_unpacklo_epi8(b, zero), weights),
        blend_words(_mm256_unpackhi_epi8(a, zero), _mm256_unpackhi_epi8(b, zero), weights + 8));
}

void fv_histogram_avx2(const void *data, int32_t begin, int32_t end)
{
    vector_histogram(data, begin, end);
}

void fv_look_up_avx2(const void *data, int32_t begin, int32_t end)
{
    vector_look_up(data, begin, end);
}

void fv_blend_tables_avx2(const void *data, int32_t begin, int32_t end)
{
    vector_blend_tables(data, begin, end);
}
