/* A run for measuring: a variant on an input of our choosing, which writes and sends nothing. */
#ifndef FOVEA_CLI_MEASURE_TRIAL_H
#define FOVEA_CLI_MEASURE_TRIAL_H

#include "measure/steps.h"
#include "measure/variant.h"

struct trial_options {
    const char *input;   /* what `decode` reads; NULL leaves the source as it is */
    GPtrArray *pictures; /* or else these paths, unrelated stills, as frames 0, 1 and so on */
    double min_score;    /* if above 0, what score thresholds are lowered to */
    bool every_stream;   /* all at once, unless the variant names one */
    int64_t most_frames; /* of each stream; 0 for all */
    double most_seconds; /* from the first frame; 0 for no limit */
};

typedef struct trial trial_t;

fv_status trial_new(const struct variant *variant, const struct trial_options *options,
                    trial_t **result);

/* Its models stay loaded until then. */
void trial_free(trial_t *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(trial_t, trial_free)

/* Each `struct step` that runs. */
const GPtrArray *trial_steps(const trial_t *trial);
bool trial_has_on_gpu(const trial_t *trial, const struct step *step);

/* `callback` gets no packet without a frame. A live source ends the trial with an error. */
fv_status trial_start(trial_t *trial, fv_step_fn callback, void *user);

/* FV_TIMEOUT while it runs. After Ctrl-C it stops the streams, and fails. */
fv_status trial_wait(trial_t *trial, double seconds);

/* Its callback is not called again. */
void trial_stop(trial_t *trial);

/* Starts it and waits for its end, showing progress under `title`. */
fv_status trial_run(trial_t *trial, const char *title, fv_step_fn callback, void *user);

/* Of its first stream. */
fv_stream_statistics trial_statistics(const trial_t *trial);

#endif
