/* Inputs from the command line in the place of an application's sends. */
#ifndef FOVEA_GRAPH_STAND_IN_H
#define FOVEA_GRAPH_STAND_IN_H

#include "base/value.h"

/* The steps, with a first one that is `input` replaced by a `decode` of the param `input`. */
const fv_value *fv_stand_in_for_input(fv_report *report, const fv_value *steps);

#endif
