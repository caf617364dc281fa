#include "kernels/table/vector_median.h"

FV_INLINE int32_t bins_up_to(const struct window_totals *totals, uint16_t limit)
{
    const uint16x8_t limits = vdupq_n_u16(limit);
    return vaddvq_u16(-(vcleq_u16(totals->parts[0], limits) + vcleq_u16(totals->parts[1], limits)));
}

void fv_median_neon(const void *data, int32_t begin, int32_t end)
{
    vector_median(data, begin, end);
}
