/* The edits that make a deployed pipeline fit for a dry run. */
#ifndef FOVEA_CLI_MEASURE_EDITS_H
#define FOVEA_CLI_MEASURE_EDITS_H

#include "measure/steps.h"

/* Of fv_step_edit. The others add to it, and it is valid as long as the pipeline of their steps. */
GArray *edits_new(void);

void edit_disable_sinks(const GPtrArray *steps, GArray *edits);

/* Leaves out what takes one frame to follow from another. */
void edit_for_stills(const GPtrArray *steps, GArray *edits);

/* All but those that choose what a later detector looks into. */
void edit_lower_thresholds(const GPtrArray *steps, double min_score, GArray *edits);

/* Makes each source that has an input path read `input`. */
void edit_input(const GPtrArray *steps, const char *input, GArray *edits);

/* Of each source that has a property `fps`. */
void edit_frame_rate(const GPtrArray *steps, double fps, GArray *edits);

#endif
