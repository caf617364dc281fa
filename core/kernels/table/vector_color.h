/* The arithmetic of color.h, a vector at a time. */
#ifndef FOVEA_KERNELS_VECTOR_COLOR_H
#define FOVEA_KERNELS_VECTOR_COLOR_H

#include "kernels/table/blocks.h"
#include "kernels/table/color.h"

/* One int for each word of a vector, in the order that pack_ints() undoes. */
struct widened {
    int_vector lower, upper;
};

FV_INLINE struct widened widen(word_vector words)
{
    const byte_vector bytes = (byte_vector)words, zero = {0};
    return (struct widened){(int_vector)zip_lower(bytes, zero, 2),
                            (int_vector)zip_upper(bytes, zero, 2)};
}

/* What chroma adds to red, green and blue, with the rounding. */
FV_INLINE void weigh_chroma(const struct fv_yuv_gains *gains, word_vector u_words,
                            word_vector v_words, struct widened *terms)
{
    const struct widened u = widen(u_words), v = widen(v_words);
    const int32_t half = 1 << (FV_YUV_BITS - 1);
    const int32_t red = half - FV_NEUTRAL * gains->red_v, blue = half - FV_NEUTRAL * gains->blue_u;
    const int32_t green = half - FV_NEUTRAL * (gains->green_u + gains->green_v);
    terms[0] = (struct widened){v.lower * gains->red_v + red, v.upper * gains->red_v + red};
    terms[1] = (struct widened){u.lower * gains->green_u + v.lower * gains->green_v + green,
                                u.upper * gains->green_u + v.upper * gains->green_v + green};
    terms[2] = (struct widened){u.lower * gains->blue_u + blue, u.upper * gains->blue_u + blue};
}

FV_INLINE byte_vector above_black(const struct fv_yuv_gains *gains, byte_vector luma)
{
    const byte_vector black = repeat_byte((uint8_t)gains->black);
    return max_bytes(luma, black) - black;
}

FV_INLINE short_vector add_luma(struct widened luma, int32_t gain, struct widened chroma)
{
    return pack_ints((luma.lower * gain + chroma.lower) >> FV_YUV_BITS,
                     (luma.upper * gain + chroma.upper) >> FV_YUV_BITS);
}

/* Red, green and blue, from the chroma terms of the even pixels and those of the odd ones. */
FV_INLINE void yuv_to_rgb(const struct fv_yuv_gains *gains, byte_vector luma,
                          const struct widened *even_terms, const struct widened *odd_terms,
                          byte_vector *rgb)
{
    luma = above_black(gains, luma);
    const struct widened even = widen(even_bytes(luma)), odd = widen(odd_bytes(luma));
    for (int32_t c = 0; c < 3; c++)
        rgb[c] = join_bytes(add_luma(even, gains->luma, even_terms[c]),
                            add_luma(odd, gains->luma, odd_terms[c]));
}

/* With no chroma to add, 17 bits of the gain's fraction give every level the same result. */
FV_INLINE byte_vector luma_to_gray(const struct fv_yuv_gains *gains, byte_vector luma)
{
    const uint16_t twice_fraction =
        (uint16_t)((gains->luma - (1 << FV_YUV_BITS)) >> (FV_YUV_BITS - 17));
    const byte_vector zero = {0};
    luma = above_black(gains, luma);
    word_vector halves[] = {(word_vector)zip_lower(luma, zero, 1),
                            (word_vector)zip_upper(luma, zero, 1)};
    for (int32_t i = 0; i < 2; i++)
        halves[i] +=
            average_words(multiply_high(halves[i], repeat_word(twice_fraction)), (word_vector)zero);
    return pack_shorts((short_vector)halves[0], (short_vector)halves[1]);
}

/* fv_rgb_to() for words. Blue is paired with a constant, whose weight is the rounding and offset.
 */
FV_INLINE short_vector words_to(enum fv_component component, byte_vector red, byte_vector green,
                                byte_vector blue)
{
    const struct fv_rgb_gains gains = fv_rgb_gains_of(component);
    const byte_vector half = (byte_vector)repeat_word(1 << (FV_RGB_BITS - 1));
    const int_vector first = each_int(pair_of_shorts(gains.red, gains.green));
    const int_vector second = each_int(pair_of_shorts(gains.blue, 2 * gains.offset + 1));
    const int_vector lower = weigh_short_pairs(zip_lower(red, green, 2), first) +
                             weigh_short_pairs(zip_lower(blue, half, 2), second);
    const int_vector upper = weigh_short_pairs(zip_upper(red, green, 2), first) +
                             weigh_short_pairs(zip_upper(blue, half, 2), second);
    return pack_ints(lower >> FV_RGB_BITS, upper >> FV_RGB_BITS);
}

FV_INLINE byte_vector rgb_to(enum fv_component component, const byte_vector *rgb)
{
    const byte_vector zero = {0};
    return pack_shorts(words_to(component, zip_lower(rgb[0], zero, 1), zip_lower(rgb[1], zero, 1),
                                zip_lower(rgb[2], zero, 1)),
                       words_to(component, zip_upper(rgb[0], zero, 1), zip_upper(rgb[1], zero, 1),
                                zip_upper(rgb[2], zero, 1)));
}

/* Red, green and blue from BYTE_LANES pixels of grey, RGB or BGR. */
FV_INLINE void load_rgb(fv_format format, const uint8_t *pixels, byte_vector *rgb)
{
    if (format == FV_GRAY8) {
        rgb[0] = rgb[1] = rgb[2] = load_bytes(pixels);
        return;
    }
    byte_vector channels[3];
    load_channels(pixels, channels);
    rgb[0] = format == FV_RGB ? channels[0] : channels[2];
    rgb[1] = channels[1];
    rgb[2] = format == FV_RGB ? channels[2] : channels[0];
}

#endif
