/* NEON's part of table/lanes.h. */
#ifndef FOVEA_KERNELS_ARM_LANES_H
#define FOVEA_KERNELS_ARM_LANES_H

#include "kernels/table/kernel.h"

#include <arm_neon.h>

typedef uint8x16_t byte_vector;
typedef uint16x8_t word_vector;

FV_INLINE word_vector load_widened(const uint8_t *from)
{
    return vmovl_u8(vld1_u8(from));
}

/* Of words below 256. */
FV_INLINE byte_vector narrow_words(word_vector first, word_vector second)
{
    return vuzp1q_u8(vreinterpretq_u8_u16(first), vreinterpretq_u8_u16(second));
}

FV_INLINE byte_vector min_bytes(byte_vector a, byte_vector b)
{
    return vminq_u8(a, b);
}

FV_INLINE byte_vector max_bytes(byte_vector a, byte_vector b)
{
    return vmaxq_u8(a, b);
}

/* The upper 16 bits of each product. */
FV_INLINE word_vector multiply_high(word_vector a, word_vector b)
{
    return vuzp2q_u16(vreinterpretq_u16_u32(vmull_u16(vget_low_u16(a), vget_low_u16(b))),
                      vreinterpretq_u16_u32(vmull_high_u16(a, b)));
}

/* Rounds up. */
FV_INLINE word_vector average_words(word_vector a, word_vector b)
{
    return vrhaddq_u16(a, b);
}

#endif
