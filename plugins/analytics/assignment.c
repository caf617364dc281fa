/* The Hungarian method by shortest augmenting paths, on a sparse graph. A cost is a gain negated,
 * and each row has a column of its own, at no cost, that stands for staying unassigned. A search
 * then visits only the rows that compete with its own. */
#include "analytics/assignment.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

enum {
    MAX_CHOICES = 16,
};

struct choice {
    int32_t column;
    double cost;
};

struct assignment_row {
    struct choice choices[MAX_CHOICES + 1];
    int32_t choice_count, column;
    double potential;
};

struct column {
    int32_t row;
    double potential;
    double distance; /* infinite until the search reaches it */
    int32_t reached_from;
    bool settled;
};

struct problem {
    struct assignment_row *rows;
    struct column *columns;
    int32_t *reached; /* the search's columns, the settled ones first */
    int32_t reached_count;
};

static bool comes_before(struct choice a, struct choice b)
{
    return a.cost != b.cost ? a.cost < b.cost : a.column < b.column;
}

/* Keeps the choices in order, the cheapest first. */
void assignment_offer(struct assignment_row *row, int32_t column, double gain)
{
    if (!(gain > 0))
        return;
    const struct choice choice = {column, -gain};
    int32_t at = row->choice_count;
    for (; at > 0 && comes_before(choice, row->choices[at - 1]); at--)
        row->choices[at] = row->choices[at - 1];
    row->choices[at] = choice;
    row->choice_count = MIN(row->choice_count + 1, MAX_CHOICES);
}

static void reach_from(struct problem *problem, int32_t from, double distance)
{
    const struct assignment_row *row = &problem->rows[from];
    for (int32_t i = 0; i < row->choice_count; i++) {
        const struct choice *choice = &row->choices[i];
        struct column *column = &problem->columns[choice->column];
        const double through = distance + choice->cost - row->potential - column->potential;
        if (column->settled || through >= column->distance)
            continue;
        if (isinf(column->distance))
            problem->reached[problem->reached_count++] = choice->column;
        column->distance = through;
        column->reached_from = from;
    }
}

/* Moves the nearest of the unsettled columns to place `next`, and returns it. */
static struct column *settle(struct problem *problem, int32_t next)
{
    int32_t *reached = problem->reached, best = next;
    for (int32_t i = next + 1; i < problem->reached_count; i++) {
        if (problem->columns[reached[i]].distance < problem->columns[reached[best]].distance)
            best = i;
    }
    const int32_t index = reached[best];
    reached[best] = reached[next];
    reached[next] = index;
    problem->columns[index].settled = true;
    return &problem->columns[index];
}

static void add_row(struct problem *problem, int32_t start)
{
    problem->reached_count = 0;
    reach_from(problem, start, 0);
    int32_t settled = 0;
    const struct column *end;
    while ((end = settle(problem, settled++))->row != UNASSIGNED)
        reach_from(problem, end->row, end->distance);

    const double length = end->distance;
    problem->rows[start].potential += length;
    for (int32_t i = 0; i < problem->reached_count; i++) {
        struct column *column = &problem->columns[problem->reached[i]];
        if (column->settled && column != end) {
            problem->rows[column->row].potential += length - column->distance;
            column->potential -= length - column->distance;
        }
        column->distance = INFINITY;
        column->settled = false;
    }
    for (int32_t index = problem->reached[settled - 1]; index != UNASSIGNED;) {
        struct column *column = &problem->columns[index];
        struct assignment_row *row = &problem->rows[column->reached_from];
        const int32_t freed = row->column;
        column->row = column->reached_from;
        row->column = index;
        index = freed;
    }
}

void assignment_solve(int32_t rows, int32_t columns, assignment_offers_fn offers, void *user,
                      int32_t *column_of_row)
{
    if (rows <= 0)
        return;
    struct assignment_row *all_rows = g_new0(struct assignment_row, rows);
    struct column *all_columns = g_new0(struct column, columns + rows);
    int32_t *reached = g_new0(int32_t, columns + rows);
    struct problem problem = {all_rows, all_columns, reached, 0};
    for (int32_t i = 0; i < columns + rows; i++)
        all_columns[i] = (struct column){.row = UNASSIGNED, .distance = INFINITY};

    for (int32_t i = 0; i < rows; i++) {
        struct assignment_row *row = &all_rows[i];
        row->column = UNASSIGNED;
        offers(user, i, row);
        row->choices[row->choice_count++] = (struct choice){columns + i, 0};
        add_row(&problem, i);
    }
    for (int32_t i = 0; i < rows; i++)
        column_of_row[i] = all_rows[i].column < columns ? all_rows[i].column : UNASSIGNED;
    g_free(reached);
    g_free(all_columns);
    g_free(all_rows);
}
