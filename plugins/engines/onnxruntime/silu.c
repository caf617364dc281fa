#include "engines/onnxruntime/silu.h"

#include <glib.h>

#ifdef __x86_64__

#include "engines/onnxruntime/silu_x86.h"

#include <stdbool.h>
#include <string.h>

enum {
    LANES = 16,
};

AVX512 void silu_avx512(const float *from, float *to, size_t count)
{
    for (size_t i = 0; i < count; i += 16)
        _mm512_storeu_ps(to + i, silu_of_16(_mm512_loadu_ps(from + i)));
}

AVX2 void silu_avx2(const float *from, float *to, size_t count)
{
    for (size_t i = 0; i < count; i += 8)
        _mm256_storeu_ps(to + i, silu_of_8(_mm256_loadu_ps(from + i)));
}

static bool has_avx512(void)
{
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
}

const char *silu_instructions(void)
{
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return NULL;
    return has_avx512() ? "avx512" : "avx2";
}

void silu(const float *from, float *to, size_t count)
{
    void (*const variant)(const float *, float *, size_t) = has_avx512() ? silu_avx512 : silu_avx2;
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
