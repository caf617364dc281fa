/* SiLU of one vector: x / (1 + 2^t), where t = -x / ln 2 is split into a whole number and a rest.
 */
#ifndef FOVEA_ENGINES_SILU_X86_H
#define FOVEA_ENGINES_SILU_X86_H

#include <immintrin.h>
#include <stddef.h>

#define AVX2 __attribute__((target("avx2,fma")))
#define AVX512 __attribute__((target("avx512f,avx512dq")))

enum {
    SILU_TERMS = 6,
};

/* A minimax fit of 2^rest from -0.5 to 0.5, highest power first, good to a float's last bit. */
static const float silu_series[SILU_TERMS] = {1.32647274e-03F, 9.67151297e-03F, 5.55073375e-02F,
                                              2.40222421e-01F, 6.93146978e-01F, 1};
static const float silu_to_exponent = -1.44269504F;
static const float silu_limit = 64; /* keeps the next layer clear of slow subnormal numbers */

AVX512 static inline __m512 silu_of_16(__m512 x)
{
    enum {
        SMALLER_MAGNITUDE = 2 /* with the first operand's sign */
    };
    const __m512 t =
        _mm512_range_ps(x * silu_to_exponent, _mm512_set1_ps(silu_limit), SMALLER_MAGNITUDE);
    const __m512 rest = _mm512_reduce_ps(t, _MM_FROUND_TO_NEAREST_INT);
    __m512 power = _mm512_set1_ps(silu_series[0]);
#pragma GCC unroll 8
    for (size_t term = 1; term < SILU_TERMS; term++)
        power = _mm512_fmadd_ps(power, rest, _mm512_set1_ps(silu_series[term]));
    return x / (_mm512_scalef_ps(power, t - rest) + 1.0F);
}

AVX2 static inline __m256 silu_of_8(__m256 x)
{
    const __m256 limit = _mm256_set1_ps(silu_limit);
    const __m256 t = _mm256_min_ps(_mm256_max_ps(x * silu_to_exponent, -limit), limit);
    const __m256i whole = _mm256_cvtps_epi32(t);
    const __m256 rest = t - _mm256_cvtepi32_ps(whole);
    __m256 power = _mm256_set1_ps(silu_series[0]);
#pragma GCC unroll 8
    for (size_t term = 1; term < SILU_TERMS; term++)
        power = _mm256_fmadd_ps(power, rest, _mm256_set1_ps(silu_series[term]));
    power = (__m256)_mm256_add_epi32((__m256i)power, _mm256_slli_epi32(whole, 23));
    return x / (power + 1.0F);
}

#endif
