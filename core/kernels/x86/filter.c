#include "kernels/table/table.h"
#include "kernels/table/vector_gaussian.h"
#include "kernels/table/vector_mean.h"
#include "kernels/table/vector_median.h"

/* Running totals within each half of a vector, and then across the two. */
FV_INLINE __m256i totals_within(__m256i sums, int32_t channels)
{
    if (channels == 1)
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 4));
    sums = _mm256_add_epi32(sums, channels == 3 ? _mm256_slli_si256(sums, 12)
                                                : _mm256_slli_si256(sums, 8));
    const __m256i lower = _mm256_permute2x128_si256(sums, sums, 0x08);
    if (channels == 1)
        return _mm256_add_epi32(sums, _mm256_shuffle_epi32(lower, _MM_SHUFFLE(3, 3, 3, 3)));
    if (channels == 2)
        return _mm256_add_epi32(sums, _mm256_shuffle_epi32(lower, _MM_SHUFFLE(3, 2, 3, 2)));
    return _mm256_add_epi32(sums, _mm256_shuffle_epi32(lower, _MM_SHUFFLE(1, 3, 2, 1)));
}

FV_INLINE void running_totals(const uint16_t *columns, uint32_t *totals, int32_t count,
                              int32_t channels)
{
    const __m256i last_pixel = channels == 1   ? _mm256_set1_epi32(7)
                               : channels == 2 ? _mm256_setr_epi32(6, 7, 6, 7, 6, 7, 6, 7)
                                               : _mm256_setr_epi32(5, 6, 7, 5, 6, 7, 5, 6);
    __m256i carried = _mm256_setzero_si256();
    for (ptrdiff_t i = 0; i < count; i += 8) {
        const __m256i sums = totals_within(
            _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(columns + i))), channels);
        _mm256_storeu_si256((__m256i *)(totals + i), _mm256_add_epi32(sums, carried));
        /* The slow permutation stays off the chain from one step to the next. Three channels
         * fall on other lanes in each vector. */
        if (channels == 3)
            carried = _mm256_shuffle_epi32(carried, _MM_SHUFFLE(2, 1, 0, 2));
        carried = _mm256_add_epi32(carried, _mm256_permutevar8x32_epi32(sums, last_pixel));
    }
}

FV_INLINE __m256i scale_differences(const uint32_t *starts, const uint32_t *ends, __m256i half,
                                    __m256i multiplier, __m256i shift)
{
    const __m256i sums =
        _mm256_sub_epi32(_mm256_add_epi32(half, _mm256_loadu_si256((const __m256i *)ends)),
                         _mm256_loadu_si256((const __m256i *)starts));
    const __m256i even = _mm256_srli_epi64(_mm256_mul_epu32(sums, multiplier), 32);
    const __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64(sums, 32), multiplier);
    return _mm256_srlv_epi32(_mm256_blend_epi32(even, odd, 0xaa), shift);
}

FV_INLINE word_vector divide_differences(const uint32_t *starts, const uint32_t *ends,
                                         uint32_t half, uint32_t multiplier, int32_t shift)
{
    const __m256i halves = _mm256_set1_epi32(half), multipliers = _mm256_set1_epi32(multiplier);
    const __m256i shifts = _mm256_set1_epi32(shift);
    const __m256i packed =
        _mm256_packus_epi32(scale_differences(starts, ends, halves, multipliers, shifts),
                            scale_differences(starts + 8, ends + 8, halves, multipliers, shifts));
    return (word_vector)_mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0));
}

void fv_mean_avx2(const void *data, int32_t begin, int32_t end)
{
    vector_mean(data, begin, end);
}

void fv_gaussian_avx2(const void *data, int32_t begin, int32_t end)
{
    vector_gaussian(data, begin, end);
}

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

void fv_install_filter_avx2(struct fv_kernels *kernels)
{
    kernels->histogram = fv_histogram_avx2;
    kernels->look_up = fv_look_up_avx2;
    kernels->blend_tables = fv_blend_tables_avx2;
    kernels->mean = fv_mean_avx2;
    kernels->gaussian = fv_gaussian_avx2;
    kernels->median = fv_median_avx2;
}
