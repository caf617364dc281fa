/* Each variant that this processor can run, against plain sums in double precision. */
#include "engines/onnxruntime/conv.h"
#include "engines/onnxruntime/silu.h"

#include <glib.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

static float *random_values(GRand *random, ptrdiff_t count)
{
    float *values = g_new(float, count);
    for (ptrdiff_t i = 0; i < count; i++)
        values[i] = (float)g_rand_double_range(random, -1, 1);
    return values;
}

static double expected_at(const struct conv *conv, ptrdiff_t lanes, ptrdiff_t out, ptrdiff_t y,
                          ptrdiff_t x)
{
    const bool depthwise = conv->kind == CONV_DEPTHWISE;
    const ptrdiff_t in_lanes = conv->kind == CONV_STEM ? 1 : lanes, side = conv->side;
    const ptrdiff_t taps = side * side * (depthwise ? 1 : conv->plane_count * in_lanes);
    double sum = conv->bias[out];
    for (ptrdiff_t tap = 0; tap < taps; tap++) {
        const ptrdiff_t in = depthwise ? out : tap / (side * side);
        const ptrdiff_t row = y * conv->stride - conv->pad + tap / side % side;
        const ptrdiff_t column = x * conv->stride - conv->pad + tap % side;
        if (row >= 0 && row < conv->rows && column >= 0 && column < conv->columns)
            sum += (double)conv->weights[(out / lanes * taps + tap) * lanes + out % lanes] *
                   conv->planes[in / in_lanes]
                               [(row * conv->columns + column) * in_lanes + in % in_lanes];
    }
    return sum / (1 + exp(-sum));
}

static struct conv random_shape(GRand *random, enum conv_kind kind)
{
    struct conv conv = {kind, .side = 1, .stride = 1, .plane_count = g_rand_int_range(random, 1, 4),
                        .out_blocks = g_rand_int_range(random, 1, 8)};
    if (kind == CONV_DEPTHWISE)
        conv = (struct conv){kind,           3, g_rand_int_range(random, 1, 3), 1, .plane_count = 2,
                             .out_blocks = 2};
    if (kind == CONV_STEM) {
        conv.side = g_rand_boolean(random) ? 6 : g_rand_int_range(random, 1, 8);
        conv.stride = 2;
        conv.pad = g_rand_int_range(random, 0, (int32_t)conv.side);
    }
    const int32_t least = MAX(1, conv.side - 2 * conv.pad);
    conv.rows = least + g_rand_int_range(random, 0, 5);
    conv.columns = least + g_rand_int_range(random, 0, g_rand_boolean(random) ? 8 : 50);
    conv.out_rows = (conv.rows + 2 * conv.pad - conv.side) / conv.stride + 1;
    conv.out_columns = (conv.columns + 2 * conv.pad - conv.side) / conv.stride + 1;
    return conv;
}

G_GNUC_UNUSED static void check(void (*variant)(const struct conv *, ptrdiff_t), ptrdiff_t lanes)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 150; round++) {
        struct conv conv = random_shape(random, (enum conv_kind)(round % 3));
        const ptrdiff_t in_lanes = conv.kind == CONV_STEM ? 1 : lanes;
        const ptrdiff_t outputs = conv.out_blocks * lanes, area = conv.out_rows * conv.out_columns;
        const ptrdiff_t depth = conv.kind == CONV_DEPTHWISE ? 1 : conv.plane_count * in_lanes;
        g_autoptr(GPtrArray) planes = g_ptr_array_new_with_free_func(g_free);
        while (planes->len < conv.plane_count)
            g_ptr_array_add(planes, random_values(random, conv.rows * conv.columns * in_lanes));
        g_autofree float *weights = random_values(random, outputs * depth * conv.side * conv.side);
        g_autofree float *bias = random_values(random, outputs);
        g_autofree float *output = random_values(random, outputs * area);
        conv.planes = (const float *const *)planes->pdata;
        conv.weights = weights;
        conv.bias = bias;
        conv.output = output;
        for (ptrdiff_t share = conv_share_count(&conv); share-- > 0;)
            variant(&conv, share);
        for (ptrdiff_t i = 0; i < outputs * area; i++) {
            const ptrdiff_t at = i / lanes % area, out = i / lanes / area * lanes + i % lanes;
            assert_true(fabs(output[i] - expected_at(&conv, lanes, out, at / conv.out_columns,
                                                     at % conv.out_columns)) < 2e-5);
        }
    }
}

static void avx2_gives_the_sums(void **state G_GNUC_UNUSED)
{
    if (!silu_instructions())
        skip();
#ifdef __x86_64__
    check(conv_silu_avx2, 8);
#endif
}

static void avx512_gives_the_sums(void **state G_GNUC_UNUSED)
{
    if (g_strcmp0(silu_instructions(), "avx512") != 0)
        skip();
#ifdef __x86_64__
    check(conv_silu_avx512, 16);
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(avx2_gives_the_sums),
        cmocka_unit_test(avx512_gives_the_sums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
