/* The best way to pair rows with columns, when only a few pairs are possible. */
#ifndef FOVEA_ANALYTICS_ASSIGNMENT_H
#define FOVEA_ANALYTICS_ASSIGNMENT_H

#include <stdint.h>

#define UNASSIGNED (-1)

struct assignment_row;

/* Says what a column is worth to the row. With 0 or less, as with no offer, they cannot pair. */
void assignment_offer(struct assignment_row *row, int32_t column, double gain);

/* Makes the offers for row `index`, each column at most once and in any order. */
typedef void (*assignment_offers_fn)(void *user, int32_t index, struct assignment_row *row);

/* Fills in each row's column, or UNASSIGNED, so that the sum of the gains is the greatest. To bound
 * the work, only the 16 best columns of each row are in the running. */
void assignment_solve(int32_t rows, int32_t columns, assignment_offers_fn offers, void *user,
                      int32_t *column_of_row);

#endif
