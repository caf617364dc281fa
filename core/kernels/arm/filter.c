#include "kernels/table/table.h"
#include "kernels/table/vector_gaussian.h"
#include "kernels/table/vector_mean.h"
#include "kernels/table/vector_median.h"

FV_INLINE void running_totals(const uint16_t *columns, uint32_t *totals, int32_t count,
                              int32_t channels)
{
    /* For each lane, the bytes of the last lane of its channel in the vector before. */
    static const uint8_t last_pixel[3][16] = {
        {12, 13, 14, 15, 12, 13, 14, 15, 12, 13, 14, 15, 12, 13, 14, 15},
        {8, 9, 10, 11, 12, 13, 14, 15, 8, 9, 10, 11, 12, 13, 14, 15},
        {4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 4, 5, 6, 7},
    };
    const uint8x16_t carry = vld1q_u8(last_pixel[channels - 1]);
    const uint32x4_t zero = vdupq_n_u32(0);
    uint32x4_t before = zero;
    for (ptrdiff_t i = 0; i < count; i += 4) {
        uint32x4_t sums = vmovl_u16(vld1_u16(columns + i));
        if (channels == 1)
            sums += vextq_u32(zero, sums, 3);
        sums += channels == 3 ? vextq_u32(zero, sums, 1) : vextq_u32(zero, sums, 2);
        before = sums + vreinterpretq_u32_u8(vqtbl1q_u8(vreinterpretq_u8_u32(before), carry));
        vst1q_u32(totals + i, before);
    }
}

FV_INLINE uint16x4_t divide_four(const uint32_t *starts, const uint32_t *ends, uint32_t half,
                                 uint32_t multiplier, int32_t shift)
{
    const uint32x4_t sums = vld1q_u32(ends) - vld1q_u32(starts) + half;
    const uint32x4_t high =
        vuzp2q_u32(vreinterpretq_u32_u64(vmull_n_u32(vget_low_u32(sums), multiplier)),
                   vreinterpretq_u32_u64(vmull_high_n_u32(sums, multiplier)));
    return vmovn_u32(vshlq_u32(high, vdupq_n_s32(-shift)));
}

FV_INLINE word_vector divide_differences(const uint32_t *starts, const uint32_t *ends,
                                         uint32_t half, uint32_t multiplier, int32_t shift)
{
    return vcombine_u16(divide_four(starts, ends, half, multiplier, shift),
                        divide_four(starts + 4, ends + 4, half, multiplier, shift));
}

void fv_mean_neon(const void *data, int32_t begin, int32_t end)
{
    vector_mean(data, begin, end);
}

void fv_gaussian_neon(const void *data, int32_t begin, int32_t end)
{
    vector_gaussian(data, begin, end);
}

FV_INLINE int32_t bins_up_to(const struct window_totals *totals, uint16_t limit)
{
    const uint16x8_t limits = vdupq_n_u16(limit);
    return vaddvq_u16(-(vcleq_u16(totals->parts[0], limits) + vcleq_u16(totals->parts[1], limits)));
}

void fv_median_neon(const void *data, int32_t begin, int32_t end)
{
    vector_median(data, begin, end);
}

void fv_install_filter_neon(struct fv_kernels *kernels)
{
    kernels->histogram = fv_histogram_neon;
    kernels->look_up = fv_look_up_neon;
    kernels->blend_tables = fv_blend_tables_neon;
    kernels->mean = fv_mean_neon;
    kernels->gaussian = fv_gaussian_neon;
    kernels->median = fv_median_neon;
}
