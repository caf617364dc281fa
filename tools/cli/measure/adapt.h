/* The settings that make a deployed pipeline fit for a trial. */
#ifndef FOVEA_CLI_MEASURE_ADAPT_H
#define FOVEA_CLI_MEASURE_ADAPT_H

#include "measure/steps.h"

/* Each adds to `settings`, for these steps. */

/* Leaves out whatever writes or sends. */
fv_status adapt_silence(const GPtrArray *steps, GPtrArray *settings);

/* Leaves out what takes one frame to follow from another. */
void adapt_to_stills(const GPtrArray *steps, GPtrArray *settings);

/* Lowers score thresholds, except those that choose what a later detector looks into. */
void adapt_thresholds(const GPtrArray *steps, double min_score, GPtrArray *settings);

/* Makes each `decode` read `input`. */
void adapt_input(const GPtrArray *steps, const char *input, GPtrArray *settings);

#endif
