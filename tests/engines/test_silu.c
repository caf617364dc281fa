/* Each variant that this processor can run, against double precision. */
#include "engines/onnxruntime/silu.h"

#include <glib.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    COUNT = 1 << 16,
};

G_GNUC_UNUSED static void check(void (*variant)(const float *from, float *to, size_t count))
{
    static float from[COUNT], to[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        from[i] = (float)i * 200 / COUNT - 100;
    from[0] = NAN;
    from[1] = INFINITY;
    from[2] = 1e30F;
    from[3] = -1e6F;
    variant(from, to, COUNT);
    assert_true(isnan(to[0]) && isinf(to[1]));
    for (size_t i = 2; i < COUNT; i++) {
        const double expected = from[i] / (1 + exp(-(double)from[i]));
        assert_true(fabs(to[i] - expected) <= 3e-7 * fabs(expected) + 1e-8);
    }
}

static void avx2_is_exact(void **state G_GNUC_UNUSED)
{
    if (!silu_instructions())
        skip();
#ifdef __x86_64__
    check(silu_avx2);
#endif
}

static void avx512_is_exact(void **state G_GNUC_UNUSED)
{
    if (g_strcmp0(silu_instructions(), "avx512") != 0)
        skip();
#ifdef __x86_64__
    check(silu_avx512);
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(avx2_is_exact),
        cmocka_unit_test(avx512_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
