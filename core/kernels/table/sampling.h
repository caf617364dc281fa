/* The arithmetic that defines where a pixel is read from, and how its neighbours are mixed. */
#ifndef FOVEA_KERNELS_SAMPLING_H
#define FOVEA_KERNELS_SAMPLING_H

#include "kernels/table/kernel.h"

enum {
    FV_TAP_BITS = 11, /* of a bilinear weight */
    FV_TAP_ONE = 1 << FV_TAP_BITS,
    FV_SPAN_BITS = 14, /* of a weight within a span */
    FV_CARRY_BITS = 7, /* the fraction that a first pass hands to the second */
};

/* One direction of a scaling: every `from` samples of the source become `to` of the target. For
 * chroma these are the luma's numbers, which keeps the two aligned when a size is odd. */
struct fv_axis {
    int32_t from, to;
    int32_t half_shift; /* 1 if the target starts half a sample into the source, else 0 */
};

FV_INLINE bool fv_axis_halves(struct fv_axis axis)
{
    return axis.from == 2 * axis.to && !axis.half_shift;
}

/* Where target sample `i` has its centre, in units of which a source sample has 2 * `to`. */
FV_INLINE int64_t fv_center_of(struct fv_axis axis, int32_t i)
{
    return (2 * (int64_t)i + 1) * axis.from + axis.half_shift * axis.to;
}

/* Here and below, `size` is how many samples the source has. */
FV_INLINE int32_t fv_nearest_of(struct fv_axis axis, int32_t size, int32_t i)
{
    return fv_min((int32_t)(fv_center_of(axis, i) / (2 * axis.to)), size - 1);
}

/* Two neighbours, and the second's share out of FV_TAP_ONE, which is less than all. */
struct fv_taps {
    int32_t first, second, weight;
};

FV_INLINE struct fv_taps fv_taps_of(struct fv_axis axis, int32_t size, int32_t i)
{
    const int64_t center = (fv_center_of(axis, i) * FV_TAP_ONE + axis.to) / (2 * axis.to);
    const int32_t position = (int32_t)center - FV_TAP_ONE / 2, first = position >> FV_TAP_BITS;
    const struct fv_taps taps = {fv_clamp(first, 0, size - 1), fv_min(first + 1, size - 1),
                                 position & (FV_TAP_ONE - 1)};
    return taps;
}

/* Bilinear scaling is these two in turn. They drop the same bits as OpenCV, and so fit 16. */
FV_INLINE int32_t fv_blend_across(int32_t left, int32_t right, int32_t weight)
{
    return (left * (FV_TAP_ONE - weight) + right * weight) >> (FV_TAP_BITS - FV_CARRY_BITS);
}

FV_INLINE uint8_t fv_blend_down(int32_t top, int32_t bottom, int32_t weight)
{
    return (uint8_t)(((top * (FV_TAP_ONE - weight) >> 16) + (bottom * weight >> 16) + 2) >> 2);
}

/* How a target sample weighs the source around its centre. */
enum fv_window {
    FV_WINDOW_BOX,      /* by how much of each sample it covers */
    FV_WINDOW_TRIANGLE, /* falling to nothing one sample away, of the source's or the target's */
    FV_WINDOW_CUBIC,    /* Keys' with a = -3/4, over four of the source's; the edges are repeated */
    FV_WINDOW_WIDE_CUBIC, /* with a = -1/2, over four of the source's or the target's */
};

/* A cubic overshoots, and what its first pass hands on must still fit a short. */
FV_INLINE int32_t fv_carry_bits(enum fv_window window)
{
    return FV_CARRY_BITS - (window >= FV_WINDOW_CUBIC);
}

/* The source samples that make one target sample, with fv_next_weight()'s place among them. */
struct fv_span {
    int32_t first, count;
    enum fv_window window;
    int64_t center, reach, pitch; /* in the units of fv_center_of() */
    int64_t total, so_far;        /* of raw weights */
    int32_t next, handed_out;
};

/* In units of 2^-20, for a `distance` of which `reach` is two samples. */
FV_INLINE int64_t fv_cubic_weight(int64_t distance, int64_t reach, int64_t a_in_quarters)
{
    const int64_t one = 1 << 14, a = a_in_quarters;
    const int64_t t = (distance < 0 ? -distance : distance) * 2 * one / reach;
    const int64_t weight = t < one ? ((a + 8) * t - (a + 12) * one) * t * t + 4 * one * one * one
                           : t < 2 * one ? a * (t - one) * (t - 2 * one) * (t - 2 * one)
                                         : 0;
    return weight / (1 << 24);
}

FV_INLINE int64_t fv_raw_weight(const struct fv_span *span, int32_t sample)
{
    const int64_t start = sample * span->pitch - span->center, end = start + span->pitch;
    if (span->window == FV_WINDOW_BOX)
        return (end < span->reach ? end : span->reach) -
               (start > -span->reach ? start : -span->reach);
    const int64_t middle = start + span->pitch / 2;
    if (span->window == FV_WINDOW_TRIANGLE)
        return span->reach - (middle < 0 ? -middle : middle);
    if (span->window == FV_WINDOW_WIDE_CUBIC)
        return fv_cubic_weight(middle, span->reach, -2);
    /* The span's ends stand in for whatever it would reach beyond the image. */
    const int32_t before = sample == span->first ? 2 : 0;
    const int32_t after = sample == span->first + span->count - 1 ? 2 : 0;
    int64_t weight = 0;
    for (int32_t k = -before; k <= after; k++)
        weight += fv_cubic_weight(middle + k * span->pitch, span->reach, -3);
    return weight;
}

/* How far the window reaches each way, in the units of fv_center_of(). */
FV_INLINE int64_t fv_reach_of(struct fv_axis axis, enum fv_window window)
{
    if (window == FV_WINDOW_BOX)
        return axis.from;
    if (window == FV_WINDOW_CUBIC)
        return 4 * axis.to;
    return (window == FV_WINDOW_TRIANGLE ? 2 : 4) * fv_max(axis.from, axis.to);
}

FV_INLINE struct fv_span fv_span_of(struct fv_axis axis, enum fv_window window, int32_t size,
                                    int32_t i)
{
    const int64_t center = fv_center_of(axis, i), pitch = 2 * axis.to;
    const int64_t reach = fv_reach_of(axis, window);
    /* A box counts a sample from its edge, and the others only from its middle. */
    const int64_t touch = window == FV_WINDOW_BOX ? reach : reach - axis.to;
    const int32_t first = fv_max((int32_t)((center - touch) / pitch), 0);
    const int32_t end = fv_min((int32_t)((center + touch + pitch - 1) / pitch), size);
    struct fv_span span = {first, end - first, window, center, reach, pitch, 0, 0, first, 0};
    span.total = fv_raw_weight(&span, first);
    for (int32_t sample = first + 1; sample < end; sample++)
        span.total += fv_raw_weight(&span, sample);
    return span;
}

/* Each of the span's weights in turn. Rounding their running sum makes them add up to exactly
 * 1 << FV_SPAN_BITS, so that a flat image stays flat. */
FV_INLINE int32_t fv_next_weight(struct fv_span *span)
{
    const int32_t before = span->handed_out;
    span->so_far += fv_raw_weight(span, span->next++);
    span->handed_out =
        (int32_t)((span->so_far * (1 << FV_SPAN_BITS) + span->total / 2) / span->total);
    return span->handed_out - before;
}

/* No span of the axis is longer. */
FV_INLINE int32_t fv_longest_span(struct fv_axis axis, enum fv_window window, int32_t size)
{
    if (window == FV_WINDOW_BOX)
        return fv_min((axis.from + axis.to - 1) / axis.to + 1, size);
    return fv_min((int32_t)((fv_reach_of(axis, window) + axis.to - 1) / axis.to), size);
}

/* A projective map from a target sample's indices to a position among the source's, row by row. */
struct fv_projection {
    float m[9];
};

/* A division for each pixel has no fast form in integers. Floats give the same bits everywhere as
 * long as each product is rounded before it is added, which nvcc does only when told. */
FV_INLINE float fv_linear_form(const float *m, int32_t x, int32_t y)
{
#ifdef __CUDA_ARCH__
    return __fmul_rn(m[0], (float)x) + (__fmul_rn(m[1], (float)y) + m[2]);
#else
    return m[0] * (float)x + (m[1] * (float)y + m[2]);
#endif
}

/* The position in units of 1 / FV_TAP_ONE. Anything well outside, or NaN, lands just outside. */
FV_INLINE int32_t fv_fix_position(float position, int32_t size)
{
    position = position > -2.0f ? position : -2.0f;
    position = position < (float)size ? position : (float)size;
    return ((int32_t)(position * (2.0f * FV_TAP_ONE)) + 1) >> 1;
}

/* Four neighbours mixed with a single rounding. */
FV_INLINE uint8_t fv_blend_square(int32_t top_left, int32_t top_right, int32_t bottom_left,
                                  int32_t bottom_right, int32_t across, int32_t down)
{
    const int32_t top = top_left * (FV_TAP_ONE - across) + top_right * across;
    const int32_t bottom = bottom_left * (FV_TAP_ONE - across) + bottom_right * across;
    const int32_t sum = top * (FV_TAP_ONE - down) + bottom * down;
    return (uint8_t)((sum + (1 << (2 * FV_TAP_BITS - 1))) >> (2 * FV_TAP_BITS));
}

#endif
