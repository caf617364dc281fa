/* NEON's part of table/blocks.h, where a vector is one block. x86/blocks.h describes each. */
#ifndef FOVEA_KERNELS_ARM_BLOCKS_H
#define FOVEA_KERNELS_ARM_BLOCKS_H

#include "kernels/table/lanes.h"

typedef uint8x16_t byte_block;
typedef int16x8_t short_vector;
typedef int32x4_t int_vector;
typedef float32x4_t float_vector;

FV_INLINE byte_vector load_blocks(const uint8_t *from, ptrdiff_t apart)
{
    (void)apart;
    return vld1q_u8(from);
}

FV_INLINE void store_blocks(uint8_t *to, ptrdiff_t apart, byte_vector bytes)
{
    (void)apart;
    vst1q_u8(to, bytes);
}

FV_INLINE int_vector load_as_ints(const uint8_t *from)
{
    uint32_t four;
    memcpy(&four, from, sizeof four);
    return (int_vector)vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(four))));
}

FV_INLINE byte_vector gather_eights(const uint8_t *base, const int32_t *offsets)
{
    return vcombine_u8(vld1_u8(base + offsets[0]), vld1_u8(base + offsets[1]));
}

FV_INLINE byte_vector shuffle_blocks(byte_vector bytes, const uint8_t *order)
{
    return vqtbl1q_u8(bytes, vld1q_u8(order));
}

FV_INLINE byte_block shuffle_block(byte_block bytes, byte_block order)
{
    return vqtbl1q_u8(bytes, order);
}

FV_INLINE byte_vector shuffle_each_block(byte_vector bytes, byte_vector orders)
{
    return vqtbl1q_u8(bytes, orders);
}

FV_INLINE byte_vector reverse_blocks(byte_vector bytes)
{
    return bytes;
}

FV_INLINE byte_vector zip_lower(byte_vector a, byte_vector b, int32_t size)
{
    return size == 1 ? vzip1q_u8(a, b) : (byte_vector)vzip1q_u16((word_vector)a, (word_vector)b);
}

FV_INLINE byte_vector zip_upper(byte_vector a, byte_vector b, int32_t size)
{
    return size == 1 ? vzip2q_u8(a, b) : (byte_vector)vzip2q_u16((word_vector)a, (word_vector)b);
}

FV_INLINE short_vector pack_ints(int_vector lower, int_vector upper)
{
    return vqmovn_high_s32(vqmovn_s32(lower), upper);
}

FV_INLINE byte_vector pack_shorts(short_vector lower, short_vector upper)
{
    return vqmovun_high_s16(vqmovun_s16(lower), upper);
}

FV_INLINE short_vector weigh_byte_pairs(byte_vector pairs, int8_t even, int8_t odd)
{
    const word_vector words = (word_vector)pairs;
    return (short_vector)(words & 0xff) * (int16_t)even + (short_vector)(words >> 8) * (int16_t)odd;
}

FV_INLINE int_vector weigh_short_pairs(byte_vector pairs, int_vector weights)
{
    const short_vector a = (short_vector)pairs, b = (short_vector)weights;
    return vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
}

FV_INLINE short_vector multiply_shorts_high(short_vector a, short_vector b)
{
    return vqdmulhq_s16(a, b) >> 1;
}

FV_INLINE word_vector add_words_clamped(word_vector a, word_vector b)
{
    return vqaddq_u16(a, b);
}

FV_INLINE float_vector clamp_floats(float_vector values, float low, float high)
{
    return vminq_f32(vmaxnmq_f32(values, vdupq_n_f32(low)), vdupq_n_f32(high));
}

FV_INLINE bool any_negative(int_vector values)
{
    return vminvq_s32(values) < 0;
}

FV_INLINE bool all_negative(int_vector values)
{
    return vmaxvq_s32(values) < 0;
}

FV_INLINE void load_channels_apart(const uint8_t *from, ptrdiff_t apart, byte_vector *channels)
{
    (void)apart;
    const uint8x16x3_t loaded = vld3q_u8(from);
    for (int32_t c = 0; c < 3; c++)
        channels[c] = loaded.val[c];
}

FV_INLINE void store_channels(uint8_t *to, byte_vector a, byte_vector b, byte_vector c)
{
    const uint8x16x3_t channels = {{a, b, c}};
    vst3q_u8(to, channels);
}

#endif
