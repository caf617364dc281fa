/* A convolution and its SiLU in one pass, for the layers where ONNX Runtime's separate passes cost
 * as much as the sums. Tensors are in its blocked layout: [channels / lanes][rows][columns][lanes].
 */
#ifndef FOVEA_ENGINES_CONV_H
#define FOVEA_ENGINES_CONV_H

#include <stddef.h>

/* In SILU_DOMAIN. It takes the weights, the bias, and the inputs, which are concatenated; and has
 * the attributes `kind`, `stride` and `pad`. */
#define CONV_SILU_NAME "ConvSilu"

enum conv_kind {
    CONV_POINTWISE, /* 1x1, with a stride of 1. Weights are [out / lanes][in][lanes] */
    CONV_DEPTHWISE, /* 3x3, padded by 1, with a stride of 1 or 2. [out / lanes][3][3][lanes] */
    CONV_STEM, /* of a planar image, with a stride of 2. [out / lanes][in][side][side][lanes] */
};

/* For one image. */
struct conv {
    enum conv_kind kind;
    ptrdiff_t side, stride, pad;
    const float *weights, *bias;
    const float *const *planes; /* the input: each block of channels, or a stem's each channel */
    ptrdiff_t plane_count, rows, columns;
    float *output;
    ptrdiff_t out_blocks, out_rows, out_columns;
};

enum {
    CONV_STRIP = 48, /* pixels of a pointwise share, whose input stays in the cache */
};

/* Shares may be done in any order, and at once. */
static inline ptrdiff_t conv_share_count(const struct conv *conv)
{
    const ptrdiff_t strips = conv->rows * conv->columns / CONV_STRIP;
    if (conv->kind == CONV_POINTWISE)
        return strips ? strips : 1;
    return conv->kind == CONV_DEPTHWISE ? conv->out_blocks : conv->out_rows;
}

/* With 8 lanes, and with 16. */
void conv_silu_avx2(const struct conv *conv, ptrdiff_t share);
void conv_silu_avx512(const struct conv *conv, ptrdiff_t share);

#endif
