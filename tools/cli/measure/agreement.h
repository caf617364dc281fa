/* Accuracy where there are no labels: how well one run finds what another found. */
#ifndef FOVEA_CLI_MEASURE_AGREEMENT_H
#define FOVEA_CLI_MEASURE_AGREEMENT_H

#include "measure/findings.h"

/* The mAP of `found` with `reference` for the truth; NaN if that has nothing in it. */
double agreement(const findings_t *reference, const findings_t *found);

#endif
