/* The exact solution of the assignment problem, for a full matrix. */
#ifndef FOVEA_CLI_MEASURE_HUNGARIAN_H
#define FOVEA_CLI_MEASURE_HUNGARIAN_H

#include <glib.h>

#define UNPAIRED G_MAXUINT

/* A new array of each row's column, or UNPAIRED, such that the sum of the gains is the greatest.
 * `gains` is row by row, and a pair needs one above 0. */
guint *hungarian_pair(const double *gains, guint rows, guint columns);

#endif
