#include "kernels/table/vector_levels.h"

FV_INLINE struct vector_table prepare_table(const uint8_t *table)
{
    struct vector_table prepared;
    memcpy(&prepared, table, FV_LEVELS);
    return prepared;
}

FV_INLINE uint8x16x4_t quarter(const struct vector_table *table, int32_t index)
{
    const byte_vector *parts = table->parts + 4 * index;
    return (uint8x16x4_t){{parts[0], parts[1], parts[2], parts[3]}};
}

/* A look-up leaves alone the lanes whose index is past its 64 entries. */
FV_INLINE byte_vector look_up_bytes(const struct vector_table *table, byte_vector values)
{
    byte_vector found = vqtbl4q_u8(quarter(table, 0), values);
    found = vqtbx4q_u8(found, quarter(table, 1), values ^ 64);
    found = vqtbx4q_u8(found, quarter(table, 2), values ^ 128);
    return vqtbx4q_u8(found, quarter(table, 3), values ^ 192);
}

FV_INLINE uint16x8_t luma_of_eight(uint16x8_t red, uint16x8_t green, uint16x8_t blue)
{
    uint32x4_t low = vmull_n_u16(vget_low_u16(red), FV_YCRCB_RED);
    low = vmlal_n_u16(low, vget_low_u16(green), FV_YCRCB_GREEN);
    low = vmlal_n_u16(low, vget_low_u16(blue), FV_YCRCB_BLUE);
    uint32x4_t high = vmull_high_n_u16(red, FV_YCRCB_RED);
    high = vmlal_high_n_u16(high, green, FV_YCRCB_GREEN);
    high = vmlal_high_n_u16(high, blue, FV_YCRCB_BLUE);
    return vrshrn_high_n_u32(vrshrn_n_u32(low, FV_YCRCB_BITS), high, FV_YCRCB_BITS);
}

FV_INLINE byte_vector luma_of_pixels(const uint8_t *pixels, enum fv_luma_source luma)
{
    const uint8x16x3_t channels = vld3q_u8(pixels);
    const uint8x16_t red = luma == FV_LUMA_OF_RGB ? channels.val[0] : channels.val[2];
    const uint8x16_t green = channels.val[1];
    const uint8x16_t blue = luma == FV_LUMA_OF_RGB ? channels.val[2] : channels.val[0];
    return narrow_words(
        luma_of_eight(vmovl_u8(vget_low_u8(red)), vmovl_u8(vget_low_u8(green)),
                      vmovl_u8(vget_low_u8(blue))),
        luma_of_eight(vmovl_high_u8(red), vmovl_high_u8(green), vmovl_high_u8(blue)));
}

FV_INLINE void change_pixels(const uint8_t *source, uint8_t *target, byte_vector before,
                             byte_vector after)
{
    const uint8x16_t rise = vqsubq_u8(after, before), fall = vqsubq_u8(before, after);
    uint8x16x3_t channels = vld3q_u8(source);
    for (int32_t c = 0; c < 3; c++)
        channels.val[c] = vqsubq_u8(vqaddq_u8(channels.val[c], rise), fall);
    vst3q_u8(target, channels);
}

FV_INLINE uint16x8_t weigh_differences(uint16x8_t differences, const uint16_t *weights)
{
    return vreinterpretq_u16_s16(vqrdmulhq_s16(vreinterpretq_s16_u16(differences),
                                               vreinterpretq_s16_u16(vld1q_u16(weights))));
}

/* Only the low byte of each signed step is kept, as the sum wraps back into range. */
FV_INLINE byte_vector blend_bytes(byte_vector first, byte_vector second, const uint16_t *weights)
{
    const uint16x8_t low = vsubl_u8(vget_low_u8(second), vget_low_u8(first));
    const uint16x8_t high = vsubl_high_u8(second, first);
    return first + vmovn_high_u16(vmovn_u16(weigh_differences(low, weights)),
                                  weigh_differences(high, weights + 8));
}

void fv_histogram_neon(const void *data, int32_t begin, int32_t end)
{
    vector_histogram(data, begin, end);
}

void fv_look_up_neon(const void *data, int32_t begin, int32_t end)
{
    vector_look_up(data, begin, end);
}

void fv_blend_tables_neon(const void *data, int32_t begin, int32_t end)
{
    vector_blend_tables(data, begin, end);
}
