#include "analytics/assignment.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define SIDE 7

struct table {
    int32_t rows, columns;
    double gains[SIDE][SIDE];
};

static void look_up(void *user, int32_t index, struct assignment_row *row)
{
    const struct table *table = user;
    for (int32_t column = 0; column < table->columns; column++)
        assignment_offer(row, column, table->gains[index][column]);
}

static double best_by_trying_all(const struct table *table, int32_t row, unsigned taken)
{
    if (row >= MIN(table->rows, SIDE))
        return 0;
    double best = best_by_trying_all(table, row + 1, taken);
    for (int32_t column = 0; column < table->columns; column++) {
        const double gain = table->gains[row][column];
        if (gain <= 0 || taken & 1U << column)
            continue;
        const double sum = gain + best_by_trying_all(table, row + 1, taken | 1U << column);
        best = MAX(best, sum);
    }
    return best;
}

static void test_no_pairing_is_better(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 3000; trial++) {
        struct table table = {.rows = g_rand_int_range(random, 0, SIDE + 1),
                              .columns = g_rand_int_range(random, 0, SIDE + 1)};
        /* Few levels make many ties. */
        const int levels = trial % 2 ? 4 : 1000;
        for (int i = 0; i < SIDE * SIDE; i++)
            table.gains[i / SIDE][i % SIDE] = g_rand_int_range(random, -levels / 2, levels) / 7.0;
        int32_t chosen[SIDE];
        assignment_solve(table.rows, table.columns, look_up, &table, chosen);
        double sum = 0;
        unsigned taken = 0;
        for (int32_t row = 0; row < table.rows; row++) {
            if (chosen[row] == UNASSIGNED)
                continue;
            assert_false(taken & 1U << chosen[row]);
            assert_true(table.gains[row][chosen[row]] > 0);
            taken |= 1U << chosen[row];
            sum += table.gains[row][chosen[row]];
        }
        assert_float_equal(sum, best_by_trying_all(&table, 0, 0), 1e-3);
    }
}

/* Every pair is possible, and each row likes best the column at the other end. */
static void mirrored(void *user, int32_t index, struct assignment_row *row)
{
    const int32_t side = *(const int32_t *)user;
    for (int32_t column = 0; column < side; column++)
        assignment_offer(row, column, 1.0 / (1 + ABS(side - 1 - index - column)));
}

static void test_a_crowded_row_keeps_its_best_columns(void **state G_GNUC_UNUSED)
{
    int32_t chosen[200], side = G_N_ELEMENTS(chosen);
    assignment_solve(side, side, mirrored, &side, chosen);
    for (int32_t row = 0; row < side; row++)
        assert_int_equal(chosen[row], side - 1 - row);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_no_pairing_is_better),
        cmocka_unit_test(test_a_crowded_row_keeps_its_best_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
