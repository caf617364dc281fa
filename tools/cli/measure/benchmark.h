/* An A/B benchmark: whether one variant is faster than another, by more than chance. */
#ifndef FOVEA_CLI_MEASURE_BENCHMARK_H
#define FOVEA_CLI_MEASURE_BENCHMARK_H

#include "measure/dry_run.h"

/* One run. The time is from its first frame's start to its last one's end. */
struct timed_run {
    int64_t frames; /* of all its streams */
    int64_t most_frames, failed;
    double seconds;
};

/* If `kept` is not NULL, it gets the dry run, which keeps the models loaded and warm. */
fv_status time_run(const struct variant *variant, const struct dry_run_options *workload,
                   struct timed_run *timed, dry_run_t **kept);

struct benchmark {
    bool faster;
    double rates[2]; /* the baseline's and the candidate's median, in frames a second */
    double ratio;    /* the median of the candidate's over the baseline's in each round */
};

/* The two take turns, so that what else the machine does falls on both. The candidate has to win
 * every round, which chance does once in 64 times, and by 3% in the median. */
fv_status benchmark_run(const struct variant *baseline, const struct variant *candidate,
                        const struct dry_run_options *workload, struct benchmark *result);

#endif
