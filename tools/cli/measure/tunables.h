/* The settings that might make a pipeline faster. */
#ifndef FOVEA_CLI_MEASURE_TUNABLES_H
#define FOVEA_CLI_MEASURE_TUNABLES_H

#include "measure/dry_run.h"

struct tunable {
    GStrv settings; /* that go together */
    bool lossy;     /* it may change the results by more than rounding does */
};

/* Each `struct tunable` for its steps, those with most to gain first. `own` are the user's. */
GPtrArray *tunables_for(const dry_run_t *run, char *const *own);

#endif
