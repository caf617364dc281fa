#ifndef FOVEA_KERNELS_VECTOR_WARP_H
#define FOVEA_KERNELS_VECTOR_WARP_H

#include "kernels/c/geometry.h"
#include "kernels/table/blocks.h"

enum {
    GATHERED_BYTES = 8, /* from each tap on; enough for it and its right neighbour */
    RUN_PIXELS = 256,
    PREFETCH_ROWS = 3,
};

/* A vector of target pixels whose taps all lie inside the source. Finding a run of these before
 * fetching any lets the processor overlap the long waits: for divisions, and then for memory. */
struct located {
    int32_t offsets[INTS_PER_VECTOR]; /* of the top left taps */
    int_vector across, down;
    uint8_t *target;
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

/* Of columns [begin, end), lists the vectors that lie inside, and finishes the others at once. */
FV_INLINE int32_t locate_run(const struct fv_warp_job *job, int32_t y, int32_t begin, int32_t end,
                             int32_t channels, struct located *run)
{
    const struct fv_projection projection = job->to_source;
    const int32_t width = job->source.width, height = job->source.height;
    const int32_t stride = (int32_t)job->source.stride;
    const int32_t last_left = width - (GATHERED_BYTES + channels - 1) / channels;
    uint8_t *target = fv_row(&job->target, y);
    float_vector columns = {0};
    for (int32_t lane = 0; lane < INTS_PER_VECTOR; lane++)
        columns[lane] = (float)(begin + lane);

    struct located *next = run;
    for (int32_t x = begin; x < end; x += INTS_PER_VECTOR, columns += (float)INTS_PER_VECTOR) {
        const float *m = projection.m;
        const float_vector scale = 1.0f / linear_form(m + 6, columns, y);
        const int_vector across = fix_position(linear_form(m, columns, y) * scale, width);
        const int_vector down = fix_position(linear_form(m + 3, columns, y) * scale, height);
        const int_vector left = across >> FV_TAP_BITS, top = down >> FV_TAP_BITS;
        if (__builtin_expect(!any_negative(left | top | (last_left - left) | (height - 2 - top)),
                             true)) {
            store_bytes((uint8_t *)next->offsets, (byte_vector)(top * stride + left * channels));
            next->across = across & (FV_TAP_ONE - 1);
            next->down = down & (FV_TAP_ONE - 1);
            next->target = target + x * channels;
            next++;
        } else if (all_negative((left + 1) | (top + 1) | (width - 1 - left) | (height - 1 - top))) {
            memset(target + x * channels, job->pad, INTS_PER_VECTOR * channels);
        } else {
            fv_warp_pixels(job, y, x, x + INTS_PER_VECTOR);
        }
    }
    return (int32_t)(next - run);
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

FV_INLINE void warp_inside(const uint8_t *source, ptrdiff_t stride, const struct located *located,
                           int32_t channels)
{
    const int32_t *offsets = located->offsets;
    /* A slanted path through the source defeats the processor's own prefetching. */
    prefetch(source, offsets[0] + PREFETCH_ROWS * stride);
    const byte_vector upper[] = {gather_eights(source, offsets),
                                 gather_eights(source, offsets + 2)};
    const byte_vector lower[] = {gather_eights(source + stride, offsets),
                                 gather_eights(source + stride, offsets + 2)};
    const int_vector weights = located->across << 16 | (FV_TAP_ONE - located->across);
    int_vector pixels = {0};
#pragma GCC unroll 3
    for (int32_t c = 0; c < channels; c++) {
        const int_vector top = weigh_short_pairs(tap_pairs(upper, c, channels), weights);
        const int_vector bottom = weigh_short_pairs(tap_pairs(lower, c, channels), weights);
        const int_vector sum = (top << FV_TAP_BITS) + (bottom - top) * located->down;
        pixels |= (sum + (1 << (2 * FV_TAP_BITS - 1))) >> (2 * FV_TAP_BITS) << (8 * c);
    }

#define PACKED(i, channels) ((i) / (channels) % 4 * 4 + (i) % (channels))
    static const uint8_t orders[3][BLOCK_BYTES] = {
        {EACH_BYTE(PACKED, 1)}, {EACH_BYTE(PACKED, 2)}, {EACH_BYTE(PACKED, 3)}};
#undef PACKED
    const byte_vector packed = shuffle_blocks((byte_vector)pixels, orders[channels - 1]);
    for (int32_t block = 0; block < BLOCKS_PER_VECTOR; block++)
        memcpy(located->target + block * 4 * channels,
               (const uint8_t *)&packed + block * BLOCK_BYTES, 4 * channels);
}

FV_INLINE void warp_rows(const struct fv_warp_job *job, int32_t begin, int32_t end,
                         int32_t channels)
{
    const uint8_t *source = job->source.data;
    const ptrdiff_t stride = job->source.stride;
    const int32_t whole = job->target.width / INTS_PER_VECTOR * INTS_PER_VECTOR;
    for (int32_t y = begin; y < end; y++) {
        for (int32_t x = 0; x < whole; x += RUN_PIXELS) {
            struct located run[RUN_PIXELS / INTS_PER_VECTOR];
            const int32_t count =
                locate_run(job, y, x, fv_min(x + RUN_PIXELS, whole), channels, run);
            for (int32_t i = 0; i < count; i++)
                warp_inside(source, stride, &run[i], channels);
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
