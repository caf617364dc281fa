#include "common/box_grid.h"
#include "common/boxes.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define MOST 200

static fv_box random_box(GRand *random, double field, double size)
{
    const double x = g_rand_double_range(random, -field, field);
    const double y = g_rand_double_range(random, -field, field);
    return (fv_box){(float)x, (float)y, (float)(x + g_rand_double(random) * size),
                    (float)(y + g_rand_double(random) * size)};
}

static void test_each_box_that_touches_is_given_once(void **state G_GNUC_UNUSED)
{
    static const double sizes[] = {0, 3, 30, 300, 1e30};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint count = 0; count <= MOST; count++) {
        fv_box boxes[MOST];
        for (guint i = 0; i < count; i++)
            boxes[i] = random_box(random, 100, sizes[i % 50 == 49 ? count % 5 : count % 3]);
        g_autoptr(box_grid) grid = box_grid_new(boxes, sizeof *boxes, count);
        for (guint i = 0; i < count; i++)
            box_grid_add(grid, i, boxes[i]);
        for (guint trial = 0; trial < 50; trial++) {
            const fv_box asked = random_box(random, 150, sizes[trial % 5]);
            guint found, times[MOST] = {0};
            const guint *near = box_grid_near(grid, asked, &found);
            for (guint i = 0; i < found; i++)
                times[near[i]]++;
            for (guint i = 0; i < count; i++)
                assert_in_range(times[i], box_area(box_intersection(asked, boxes[i])) > 0, 1);
            if (count == MOST && trial % 5 == 1)
                assert_true(found < MOST / 5);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_each_box_that_touches_is_given_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
