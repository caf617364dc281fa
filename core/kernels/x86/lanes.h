/* AVX2's part of table/lanes.h. */
#ifndef FOVEA_KERNELS_X86_LANES_H
#define FOVEA_KERNELS_X86_LANES_H

#include "kernels/table/kernel.h"

#include <immintrin.h>

typedef uint8_t byte_vector __attribute__((vector_size(32)));
typedef uint16_t word_vector __attribute__((vector_size(32)));

FV_INLINE word_vector load_widened(const uint8_t *from)
{
    return (word_vector)_mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)from));
}

/* Of words below 256. */
FV_INLINE byte_vector narrow_words(word_vector first, word_vector second)
{
    const __m256i packed = _mm256_packus_epi16((__m256i)first, (__m256i)second);
    return (byte_vector)_mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0));
}

FV_INLINE byte_vector min_bytes(byte_vector a, byte_vector b)
{
    return (byte_vector)_mm256_min_epu8((__m256i)a, (__m256i)b);
}

FV_INLINE byte_vector max_bytes(byte_vector a, byte_vector b)
{
    return (byte_vector)_mm256_max_epu8((__m256i)a, (__m256i)b);
}

/* The upper 16 bits of each product. */
FV_INLINE word_vector multiply_high(word_vector a, word_vector b)
{
    return (word_vector)_mm256_mulhi_epu16((__m256i)a, (__m256i)b);
}

/* Rounds up. */
FV_INLINE word_vector average_words(word_vector a, word_vector b)
{
    return (word_vector)_mm256_avg_epu16((__m256i)a, (__m256i)b);
}

#endif
