#include "kernels/table/vector_median.h"

FV_INLINE int32_t bins_up_to(const struct window_totals *totals, uint16_t limit)
{
    const __m256i within =
        _mm256_cmpeq_epi16(_mm256_min_epu16((__m256i)totals->parts[0], _mm256_set1_epi16(limit)),
                           (__m256i)totals->parts[0]);
    return __builtin_ctz(~_mm256_movemask_epi8(within)) / 2;
}

void fv_median_avx2(const void *data, int32_t begin, int32_t end)
{
    vector_median(data, begin, end);
}
