#ifndef FOVEA_KERNELS_VECTOR_WARP_H
#define FOVEA_KERNELS_VECTOR_WARP_H

#include "kernels/c/geometry.h"
#include "kernels/table/blocks.h"

enum {
    GATHERED_BYTES = 8, /* from each tap on; enough for it and its right neighbour */
    RUN_PIXELS = 256,
};

/* Where a run of the target's pixels comes from. Finding that apart from fetching them lets the
 * processor overlap the long waits of each: for divisions, and for memory. */
struct warp_run {
    int32_t offsets[RUN_PIXELS]; /* of the top left taps */
    int_vector across[RUN_PIXELS / INTS_PER_VECTOR], down[RUN_PIXELS / INTS_PER_VECTOR];
    enum {
        ALL_INSIDE,
        ALL_OUTSIDE,
        AT_THE_EDGE
    } places[RUN_PIXELS / INTS_PER_VECTOR];
};

FV_INLINE float_vector linear_form(const float *m, float_vector x, int32_t y)
{
    return m[0] * x + (m[1] * (float)y + m[2]);
}

FV_INLINE int_vector fix_position(float_vector position, int32_t size)
{
    const float_vector scaled = clamp_floats(position, -2.0f, (float)size) * (2.0f * FV_TAP_ONE);
    return (__builtin_convertvector(scaled, int_vector) + 1) >> 1;
}

FV_INLINE void locate_run(const struct fv_warp_job *job, int32_t start, int32_t y, int32_t vectors,
                          int32_t channels, struct warp_run *run)
{
    const struct fv_projection projection = job->to_source;
    const int32_t width = job->source.width, height = job->source.height;
    const int32_t stride = (int32_t)job->source.stride;
    const int32_t last_left = width - (GATHERED_BYTES + channels - 1) / channels;
    float_vector x = {0};
    for (int32_t lane = 0; lane < INTS_PER_VECTOR; lane++)
        x[lane] = (float)(start + lane);

    for (int32_t i = 0; i < vectors; i++, x += (float)INTS_PER_VECTOR) {
        const float_vector scale = 1.0f / linear_form(projection.m + 6, x, y);
        const int_vector across = fix_position(linear_form(projection.m, x, y) * scale, width);
        const int_vector down = fix_position(linear_form(projection.m + 3, x, y) * scale, height);
        const int_vector left = across >> FV_TAP_BITS, top = down >> FV_TAP_BITS;
        if (any_negative(left | top | (last_left - left) | (height - 2 - top))) {
            const bool outside =
                all_negative((left + 1) | (top + 1) | (width - 1 - left) | (height - 1 - top));
            run->places[i] = outside ? ALL_OUTSIDE : AT_THE_EDGE;
            continue;
        }
        run->places[i] = ALL_INSIDE;
        run->across[i] = across & (FV_TAP_ONE - 1);
        run->down[i] = down & (FV_TAP_ONE - 1);
        store_bytes((uint8_t *)(run->offsets + i * INTS_PER_VECTOR),
                    (byte_vector)(top * stride + left * channels));
    }
}

/* One channel's left and right tap as a pair of shorts for each pixel. */
FV_INLINE byte_vector tap_pairs(const byte_vector *gathered, int32_t channel, int32_t channels)
{
#define TAP(i, right) ((i) % 2 ? NO_BYTE : (i) / 4 % 2 * GATHERED_BYTES + (i) / 2 % 2 * (right))
#define FIRST(i, right) ((i) < BLOCK_BYTES / 2 ? TAP(i, right) + channel : NO_BYTE)
#define SECOND(i, right) ((i) < BLOCK_BYTES / 2 ? NO_BYTE : TAP(i, right) + channel)
    const uint8_t first[] = {EACH_BYTE(FIRST, channels)}, second[] = {EACH_BYTE(SECOND, channels)};
#undef SECOND
#undef FIRST
#undef TAP
    return shuffle_blocks(gathered[0], first) | shuffle_blocks(gathered[1], second);
}

FV_INLINE void warp_inside(const uint8_t *source, ptrdiff_t stride, const struct warp_run *run,
                           int32_t i, int32_t channels, uint8_t *target)
{
    const int32_t *offsets = run->offsets + i * INTS_PER_VECTOR;
    const byte_vector upper[] = {gather_eights(source, offsets),
                                 gather_eights(source, offsets + 2)};
    const byte_vector lower[] = {gather_eights(source + stride, offsets),
                                 gather_eights(source + stride, offsets + 2)};
    const int_vector weights = run->across[i] << 16 | (FV_TAP_ONE - run->across[i]);
    int_vector pixels = {0};
#pragma GCC unroll 3
    for (int32_t c = 0; c < channels; c++) {
        const int_vector top = weigh_short_pairs(tap_pairs(upper, c, channels), weights);
        const int_vector bottom = weigh_short_pairs(tap_pairs(lower, c, channels), weights);
        const int_vector sum = (top << FV_TAP_BITS) + (bottom - top) * run->down[i];
        pixels |= (sum + (1 << (2 * FV_TAP_BITS - 1))) >> (2 * FV_TAP_BITS) << (8 * c);
    }

#define PACKED(i, channels) ((i) / (channels) % 4 * 4 + (i) % (channels))
    static const uint8_t orders[3][BLOCK_BYTES] = {
        {EACH_BYTE(PACKED, 1)}, {EACH_BYTE(PACKED, 2)}, {EACH_BYTE(PACKED, 3)}};
#undef PACKED
    const byte_vector packed = shuffle_blocks((byte_vector)pixels, orders[channels - 1]);
    for (int32_t block = 0; block < BLOCKS_PER_VECTOR; block++)
        memcpy(target + block * 4 * channels, (const uint8_t *)&packed + block * BLOCK_BYTES,
               4 * channels);
}

FV_INLINE void warp_rows(const struct fv_warp_job *job, int32_t begin, int32_t end,
                         int32_t channels)
{
    const uint8_t *source = job->source.data;
    const ptrdiff_t stride = job->source.stride;
    const int32_t whole = job->target.width / INTS_PER_VECTOR * INTS_PER_VECTOR;
    for (int32_t y = begin; y < end; y++) {
        uint8_t *target = fv_row(&job->target, y);
        for (int32_t x = 0; x < whole;) {
            const int32_t vectors = fv_min(whole - x, RUN_PIXELS) / INTS_PER_VECTOR;
            struct warp_run run;
            locate_run(job, x, y, vectors, channels, &run);
            for (int32_t i = 0; i < vectors; i++, x += INTS_PER_VECTOR) {
                if (run.places[i] == ALL_INSIDE)
                    warp_inside(source, stride, &run, i, channels, target + x * channels);
                else if (run.places[i] == ALL_OUTSIDE)
                    memset(target + x * channels, job->pad, INTS_PER_VECTOR * channels);
                else
                    fv_warp_pixels(job, y, x, x + INTS_PER_VECTOR);
            }
        }
        fv_warp_pixels(job, y, whole, job->target.width);
    }
}

static void vector_warp(const void *data, int32_t begin, int32_t end)
{
    const struct fv_warp_job *job = data;
    if (job->source.stride > INT32_MAX / job->source.height)
        fv_warp_c(job, begin, end); /* offsets would not fit a lane */
    else if (job->source.channels == 1)
        warp_rows(job, begin, end, 1);
    else if (job->source.channels == 2)
        warp_rows(job, begin, end, 2);
    else
        warp_rows(job, begin, end, 3);
}

#endif
