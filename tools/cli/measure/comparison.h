/* Two variants run in step with each other, with each step's outputs held against the other's. */
#ifndef FOVEA_CLI_MEASURE_COMPARISON_H
#define FOVEA_CLI_MEASURE_COMPARISON_H

#include "measure/difference.h"
#include "measure/dry_run.h"
#include "measure/dump.h"

/* A step of both variants, or of one alone. */
struct pairing {
    const struct step *steps[2];
    int64_t frames, differing;
    int64_t first_frame; /* that differs */
    char *first_source;
    struct difference difference;
    struct faults faults[2];
};

struct comparison_options {
    const char *input;
    int64_t most_frames;
    double tolerance;
    struct dump_options dump;
};

typedef struct comparison {
    dry_run_t *runs[2];
    GPtrArray *pairings; /* in the order of the steps */
    int64_t frames[2], failed[2];
} comparison_t;

fv_status compare_variants(const struct variant *first, const struct variant *second,
                           const struct comparison_options *options, comparison_t **result);

void comparison_free(comparison_t *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(comparison_t, comparison_free)

#endif
