/* Whether one variant is faster than another, by more than chance. */
#ifndef FOVEA_CLI_MEASURE_CONTEST_H
#define FOVEA_CLI_MEASURE_CONTEST_H

#include "measure/trial.h"

/* One run. The time is from its first frame's start to its last one's end. */
struct lap {
    int64_t frames; /* of all its streams */
    int64_t most_frames, failed;
    double seconds;
};

/* If `kept` is not NULL, it gets the trial, which keeps the models loaded and warm. */
fv_status run_lap(const struct variant *variant, const struct trial_options *course,
                  struct lap *lap, trial_t **kept);

struct verdict {
    bool faster;
    double rates[2]; /* the holder's and the challenger's median, in frames a second */
    double ratio;    /* the median of the challenger's over the holder's in each round */
};

/* The two take turns, so that what else the machine does falls on both. The challenger has to win
 * every round, which chance does once in 64 times, and by 3% in the median. */
fv_status hold_contest(const struct variant *holder, const struct variant *challenger,
                       const struct trial_options *course, struct verdict *verdict);

#endif
