/* The best way to pair rows with columns, when only a few pairs are possible. */
#ifndef FOVEA_ANALYTICS_ASSIGNMENT_H
#define FOVEA_ANALYTICS_ASSIGNMENT_H

#include <stdint.h>

#define UNASSIGNED (-1)

/* What a pair is worth; 0 or less if it cannot be. */
typedef double (*assignment_gain_fn)(void *user, int32_t row, int32_t column);

/* Fills in each row's column, or UNASSIGNED, so that the sum of the gains is the greatest. To bound
 * the work, only the 16 best columns of each row are in the running. */
void assignment_solve(int32_t rows, int32_t columns, assignment_gain_fn gain, void *user,
                      int32_t *column_of_row);

#endif
