/* The convolutions of conv.h, over a few primitives that the including file defines. It also gives
 * SUMS, the vectors that stay in registers, and MOST_BLOCKS, the outputs that share an input.
 *
 * The counts of pixels and blocks are constants at each call, so that the loops unroll. */

#include <glib.h>

#define INLINE TARGET static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 32")

enum {
    WIDEST_TILE = 12,
    PAIR_TILE = MIN(SUMS / 2, 8), /* in two blocks; any wider, and GCC spills */
    DEPTHWISE_TILE = 4,
};

/* A tile is `pixels` side by side, in `blocks` blocks of output channels. */
INLINE void begin_tile(vector *sums, const float *bias, int pixels, int blocks)
{
    UNROLLED
    for (ptrdiff_t i = 0; i < pixels * blocks; i++)
        sums[i] = load(bias + i / pixels * LANES);
}

INLINE void add_tap(vector *sums, const float *input, ptrdiff_t input_step, const float *weights,
                    ptrdiff_t weight_step, int pixels, int blocks)
{
    vector factors[MOST_BLOCKS];
    UNROLLED
    for (ptrdiff_t block = 0; block < blocks; block++)
        factors[block] = load(weights + block * weight_step);
    UNROLLED
    for (ptrdiff_t pixel = 0; pixel < pixels; pixel++) {
        const vector value = broadcast(input[pixel * input_step]);
        UNROLLED
        for (ptrdiff_t block = 0; block < blocks; block++)
            sums[block * pixels + pixel] =
                multiply_add(value, factors[block], sums[block * pixels + pixel]);
    }
}

INLINE void end_tile(const vector *sums, const struct conv *conv, ptrdiff_t block, ptrdiff_t at,
                     int pixels, int blocks)
{
    const ptrdiff_t plane = conv->out_rows * conv->out_columns * LANES;
    float *output = conv->output + block * plane + at * LANES;
    UNROLLED
    for (ptrdiff_t i = 0; i < pixels * blocks; i++)
        store(output + i / pixels * plane + i % pixels * LANES, activate(sums[i]));
}

/* The last tile overlaps the one before, which is cheaper than a narrower one. */
#define FOR_EACH_TILE(x, first, end, pixels)                                                       \
    for (ptrdiff_t next = (first), (x); (x) = MIN(next, (end) - (pixels)), next < (end);           \
         next += (pixels))

INLINE void pointwise_tiles(const struct conv *conv, ptrdiff_t block, ptrdiff_t first,
                            ptrdiff_t end, int pixels, int blocks)
{
    const ptrdiff_t weight_step = conv->plane_count * LANES * LANES;
    FOR_EACH_TILE(at, first, end, pixels)
    {
        vector sums[SUMS];
        begin_tile(sums, conv->bias + block * LANES, pixels, blocks);
        const float *weights = conv->weights + block * weight_step;
        for (ptrdiff_t plane = 0; plane < conv->plane_count; plane++) {
            const float *input = conv->planes[plane] + at * LANES;
            _Pragma("GCC unroll 2") for (ptrdiff_t lane = 0; lane < LANES; lane++, weights += LANES)
                add_tap(sums, input + lane, LANES, weights, weight_step, pixels, blocks);
        }
        end_tile(sums, conv, block, at, pixels, blocks);
    }
}

INLINE void pointwise(const struct conv *conv, ptrdiff_t share)
{
    const ptrdiff_t first = share * CONV_STRIP, blocks = conv->out_blocks;
    const ptrdiff_t end =
        share + 1 < conv_share_count(conv) ? first + CONV_STRIP : conv->rows * conv->columns;
    ptrdiff_t block = 0;
    for (; end < WIDEST_TILE && block < blocks; block++)
        pointwise_tiles(conv, block, first, end, 1, 1);
    for (; block + MOST_BLOCKS <= blocks; block += MOST_BLOCKS)
        pointwise_tiles(conv, block, first, end, SUMS / MOST_BLOCKS, MOST_BLOCKS);
#if MOST_BLOCKS > 2
    for (; block + 2 <= blocks; block += 2)
        pointwise_tiles(conv, block, first, end, PAIR_TILE, 2);
#endif
    for (; block < blocks; block++)
        pointwise_tiles(conv, block, first, end, WIDEST_TILE, 1);
}

/* From `first` up to `end`. */
struct range {
    ptrdiff_t first, end;
};

/* The taps of one output's kernel that lie inside the input. */
static inline struct range taps_of(const struct conv *conv, ptrdiff_t output, ptrdiff_t length)
{
    const ptrdiff_t origin = output * conv->stride - conv->pad;
    return (struct range){MAX(0, -origin), MIN(conv->side, length - origin)};
}

/* The outputs of a row that need no padding; none, unless they fill a tile. */
static inline struct range inner_columns(const struct conv *conv, ptrdiff_t tile)
{
    const ptrdiff_t first = (conv->pad + conv->stride - 1) / conv->stride;
    const ptrdiff_t end = (conv->columns + conv->pad - conv->side) / conv->stride + 1;
    return end - first >= tile ? (struct range){first, end} : (struct range){0, 0};
}

/* With one block, a load for each product would be the limit; here a pixel serves all its taps. */
INLINE void add_six_taps(vector *sums, const float *input, const float *weights)
{
    UNROLLED
    for (ptrdiff_t pixel = 0; pixel < 2 * WIDEST_TILE + 4; pixel++) {
        const vector value = broadcast(input[pixel]);
        UNROLLED
        for (ptrdiff_t tap = pixel % 2; tap < 6; tap += 2) {
            const ptrdiff_t output = (pixel - tap) / 2;
            if (output >= 0 && output < WIDEST_TILE)
                sums[output] = multiply_add(value, load(weights + tap * LANES), sums[output]);
        }
    }
}

INLINE void stem_tile(const struct conv *conv, ptrdiff_t block, ptrdiff_t y, ptrdiff_t x,
                      int pixels, int blocks)
{
    const struct range down = taps_of(conv, y, conv->rows),
                       across = taps_of(conv, x, conv->columns);
    const ptrdiff_t side = conv->side, weight_step = conv->plane_count * side * side * LANES;
    vector sums[SUMS];
    begin_tile(sums, conv->bias + block * LANES, pixels, blocks);
    for (ptrdiff_t plane = 0; plane < conv->plane_count; plane++) {
        for (ptrdiff_t row = down.first; row < down.end; row++) {
            const float *input = conv->planes[plane] + (2 * y - conv->pad + row) * conv->columns +
                                 (2 * x - conv->pad + across.first);
            const float *weights = conv->weights + block * weight_step +
                                   ((plane * side + row) * side + across.first) * LANES;
            if (pixels == WIDEST_TILE && side == 6) {
                add_six_taps(sums, input, weights);
                continue;
            }
            for (ptrdiff_t tap = across.first; tap < across.end; tap++, input++, weights += LANES) {
                /* Or else GCC keeps the pixels that two taps share, in registers that it lacks. */
                __asm__("" : "+r"(input));
                add_tap(sums, input, 2, weights, weight_step, pixels, blocks);
            }
        }
    }
    end_tile(sums, conv, block, y * conv->out_columns + x, pixels, blocks);
}

INLINE void stem_row(const struct conv *conv, ptrdiff_t block, ptrdiff_t y, int pixels, int blocks)
{
    const struct range inner = inner_columns(conv, pixels);
    for (ptrdiff_t x = 0; x < conv->out_columns; x++) {
        if (x < inner.first || x >= inner.end)
            stem_tile(conv, block, y, x, 1, blocks);
    }
    FOR_EACH_TILE(x, inner.first, inner.end, pixels)
    {
        stem_tile(conv, block, y, x, pixels, blocks);
    }
}

INLINE void stem(const struct conv *conv, ptrdiff_t y)
{
    ptrdiff_t block = 0;
    for (; block + 2 <= conv->out_blocks; block += 2)
        stem_row(conv, block, y, PAIR_TILE, 2);
    if (block < conv->out_blocks)
        stem_row(conv, block, y, WIDEST_TILE, 1);
}

INLINE void depthwise_tile(const struct conv *conv, ptrdiff_t block, ptrdiff_t y, ptrdiff_t x,
                           struct range down, struct range across, ptrdiff_t stride, int pixels)
{
    const float *weights = conv->weights + block * 3 * 3 * LANES;
    vector sums[DEPTHWISE_TILE];
    begin_tile(sums, conv->bias + block * LANES, pixels, 1);
    for (ptrdiff_t row = down.first; row < down.end; row++) {
        const float *input = conv->planes[block] + (stride * y - 1 + row) * conv->columns * LANES;
        _Pragma("GCC unroll 3") for (ptrdiff_t tap = across.first; tap < across.end; tap++)
        {
            const vector factor = load(weights + (row * 3 + tap) * LANES);
            UNROLLED
            for (ptrdiff_t i = 0; i < pixels; i++)
                sums[i] = multiply_add(load(input + (stride * (x + i) - 1 + tap) * LANES), factor,
                                       sums[i]);
        }
    }
    end_tile(sums, conv, block, y * conv->out_columns + x, pixels, 1);
}

INLINE void depthwise_rows(const struct conv *conv, ptrdiff_t block, ptrdiff_t stride)
{
    const struct range inner = inner_columns(conv, DEPTHWISE_TILE), all = {0, 3};
    for (ptrdiff_t y = 0; y < conv->out_rows; y++) {
        const struct range down = taps_of(conv, y, conv->rows);
        for (ptrdiff_t x = 0; x < inner.first; x++)
            depthwise_tile(conv, block, y, x, down, taps_of(conv, x, conv->columns), stride, 1);
        FOR_EACH_TILE(x, inner.first, inner.end, DEPTHWISE_TILE)
        {
            depthwise_tile(conv, block, y, x, down, all, stride, DEPTHWISE_TILE);
        }
        for (ptrdiff_t x = inner.end; x < conv->out_columns; x++)
            depthwise_tile(conv, block, y, x, down, taps_of(conv, x, conv->columns), stride, 1);
    }
}

TARGET static void convolve(const struct conv *given, ptrdiff_t share)
{
    /* A copy, since a store of a vector might change anything that a pointer leads to. */
    const struct conv conv = *given;
    if (conv.kind == CONV_POINTWISE)
        pointwise(&conv, share);
    else if (conv.kind == CONV_STEM)
        stem(&conv, share);
    else if (conv.stride == 1)
        depthwise_rows(&conv, share, 1);
    else
        depthwise_rows(&conv, share, 2);
}
