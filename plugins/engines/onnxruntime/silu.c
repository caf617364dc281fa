#include "engines/onnxruntime/silu.h"

#include <glib.h>

#ifdef __x86_64__

#include <immintrin.h>
#include <string.h>

enum {
    LANES = 16,
};

/* Both variants work out x / (1 + 2^t), where t = -x / ln 2 is split into a whole number and a
 * rest. The series is that of 2^rest, highest power first, and is good to a float's last bit. */
static const float series[] = {
    1.5403530e-4F, 1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F, 2.4022651e-1F, 6.9314718e-1F, 1};
static const float to_exponent = -1.44269504F;
static const float exponent_limit = 64; /* keeps the next layer clear of slow subnormal numbers */

__attribute__((target("avx512f"))) void silu_avx512(const float *from, float *to, size_t count)
{
    for (size_t i = 0; i < count; i += 16) {
        const __m512 x = _mm512_loadu_ps(from + i), limit = _mm512_set1_ps(exponent_limit);
        const __m512 t = _mm512_min_ps(_mm512_max_ps(x * to_exponent, -limit), limit);
        const __m512 whole = _mm512_roundscale_ps(t, _MM_FROUND_TO_NEAREST_INT);
        __m512 power = _mm512_set1_ps(series[0]);
#pragma GCC unroll 8
        for (size_t term = 1; term < G_N_ELEMENTS(series); term++)
            power = _mm512_fmadd_ps(power, t - whole, _mm512_set1_ps(series[term]));
        _mm512_storeu_ps(to + i, x / (_mm512_scalef_ps(power, whole) + 1.0F));
    }
}

__attribute__((target("avx2,fma"))) void silu_avx2(const float *from, float *to, size_t count)
{
    for (size_t i = 0; i < count; i += 8) {
        const __m256 x = _mm256_loadu_ps(from + i), limit = _mm256_set1_ps(exponent_limit);
        const __m256 t = _mm256_min_ps(_mm256_max_ps(x * to_exponent, -limit), limit);
        const __m256i whole = _mm256_cvtps_epi32(t);
        const __m256 rest = t - _mm256_cvtepi32_ps(whole);
        __m256 power = _mm256_set1_ps(series[0]);
#pragma GCC unroll 8
        for (size_t term = 1; term < G_N_ELEMENTS(series); term++)
            power = _mm256_fmadd_ps(power, rest, _mm256_set1_ps(series[term]));
        power = (__m256)_mm256_add_epi32((__m256i)power, _mm256_slli_epi32(whole, 23));
        _mm256_storeu_ps(to + i, x / (power + 1.0F));
    }
}

const char *silu_instructions(void)
{
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return NULL;
    return __builtin_cpu_supports("avx512f") ? "avx512" : "avx2";
}

void silu(const float *from, float *to, size_t count)
{
    void (*const variant)(const float *, float *, size_t) =
        __builtin_cpu_supports("avx512f") ? silu_avx512 : silu_avx2;
    const size_t left = count % LANES, whole = count - left;
    variant(from, to, whole);
    if (left) {
        float last[LANES] = {0};
        memcpy(last, from + whole, left * sizeof *last);
        variant(last, last, LANES);
        memcpy(to + whole, last, left * sizeof *last);
    }
}

#else

const char *silu_instructions(void)
{
    return NULL;
}

void silu(const float *from G_GNUC_UNUSED, float *to G_GNUC_UNUSED, size_t count G_GNUC_UNUSED)
{
    g_return_if_reached();
}

#endif
