#include "measure/hungarian.h"

#include <math.h>
#include <stdbool.h>

/* The shorter axis is taken for the rows, so that each of them gets a column. */
struct problem {
    const double *gains;
    guint rows, columns;
    size_t row_step, column_step;
    double *row_prices;
};

struct column {
    guint row;
    double price;
    double distance;
    guint previous; /* the column whose row reached it; UNPAIRED for the new row */
    bool settled;
};

static double gain_of(const struct problem *problem, guint row, guint column)
{
    return problem->gains[row * problem->row_step + column * problem->column_step];
}

/* Dijkstra's search from a row to the nearest free column, which it returns. */
static guint search(const struct problem *problem, struct column *columns, guint start)
{
    for (guint i = 0; i < problem->columns; i++) {
        columns[i].distance = INFINITY;
        columns[i].settled = false;
    }
    guint at = UNPAIRED;
    for (guint row = start; row != UNPAIRED; row = columns[at].row) {
        const double so_far =
            (at == UNPAIRED ? 0 : columns[at].distance) - problem->row_prices[row];
        guint nearest = UNPAIRED;
        for (guint i = 0; i < problem->columns; i++) {
            struct column *column = &columns[i];
            if (column->settled)
                continue;
            const double through = so_far - gain_of(problem, row, i) - column->price;
            if (through < column->distance) {
                column->distance = through;
                column->previous = at;
            }
            /* Among equals a free column ends the search, which matters where most gains are 0. */
            if (nearest == UNPAIRED || column->distance < columns[nearest].distance ||
                (column->distance == columns[nearest].distance && column->row == UNPAIRED))
                nearest = i;
        }
        at = nearest;
        columns[at].settled = true;
    }
    return at;
}

static void add_row(const struct problem *problem, struct column *columns, guint row)
{
    const guint end = search(problem, columns, row);
    const double length = columns[end].distance;
    problem->row_prices[row] += length;
    for (guint i = 0; i < problem->columns; i++) {
        if (!columns[i].settled || i == end)
            continue;
        problem->row_prices[columns[i].row] += length - columns[i].distance;
        columns[i].price -= length - columns[i].distance;
    }
    for (guint at = end; at != UNPAIRED; at = columns[at].previous)
        columns[at].row =
            columns[at].previous == UNPAIRED ? row : columns[columns[at].previous].row;
}

guint *hungarian_pair(const double *gains, guint rows, guint columns)
{
    const bool turned = rows > columns;
    g_autofree double *row_prices = g_new0(double, MIN(rows, columns) + 1);
    const struct problem problem = {gains,
                                    MIN(rows, columns),
                                    MAX(rows, columns),
                                    turned ? 1 : columns,
                                    turned ? columns : 1,
                                    row_prices};
    g_autofree struct column *all = g_new0(struct column, problem.columns + 1);
    for (guint i = 0; i < problem.columns; i++)
        all[i].row = UNPAIRED;
    for (guint row = 0; row < problem.rows; row++)
        add_row(&problem, all, row);
    guint *column_of_row = g_new(guint, rows + 1);
    for (guint row = 0; row < rows; row++)
        column_of_row[row] = UNPAIRED;
    for (guint i = 0; i < problem.columns; i++) {
        if (all[i].row != UNPAIRED && gain_of(&problem, all[i].row, i) > 0)
            column_of_row[turned ? i : all[i].row] = turned ? all[i].row : i;
    }
    return column_of_row;
}
