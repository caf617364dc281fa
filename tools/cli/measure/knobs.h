/* The settings that might make a pipeline faster. */
#ifndef FOVEA_CLI_MEASURE_KNOBS_H
#define FOVEA_CLI_MEASURE_KNOBS_H

#include "measure/trial.h"

struct knob {
    GStrv settings; /* that go together */
    bool lossy;     /* it may change the results by more than rounding does */
};

/* Each `struct knob` for its steps, those with most to gain first. `own` are the user's. */
GPtrArray *knobs_for(const trial_t *trial, char *const *own);

#endif
