/* A run for measuring: a variant on an input of our choosing, which writes and sends nothing. */
#ifndef FOVEA_CLI_MEASURE_DRY_RUN_H
#define FOVEA_CLI_MEASURE_DRY_RUN_H

#include "measure/steps.h"
#include "measure/variant.h"

struct dry_run_options {
    const char *input;   /* what the source reads; NULL leaves it as it is */
    GPtrArray *pictures; /* or else these paths, unrelated stills, as frames 0, 1 and so on */
    double min_score;    /* if above 0, what score thresholds are lowered to */
    bool every_stream;   /* all at once, unless the variant names one */
    int64_t most_frames; /* of each stream; 0 for all */
    double most_seconds; /* from the first frame; 0 for no limit */
    double fps;          /* if above 0, of an `input` that is a folder of a video's frames */
};

typedef struct dry_run dry_run_t;

fv_status dry_run_new(const struct variant *variant, const struct dry_run_options *options,
                      dry_run_t **result);

/* Its models stay loaded until then. */
void dry_run_free(dry_run_t *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dry_run_t, dry_run_free)

/* Each `struct step` that runs. */
const GPtrArray *dry_run_steps(const dry_run_t *run);
bool dry_run_has_on_gpu(const dry_run_t *run, const struct step *step);

/* Fails unless a step of that name runs, or `name` is NULL. */
fv_status dry_run_require_step(const dry_run_t *run, const char *name);

/* `callback` gets no packet without a frame. A live source ends the dry run with an error. */
fv_status dry_run_start(dry_run_t *run, fv_step_fn callback, void *user);

/* FV_TIMEOUT while it runs. After Ctrl-C it stops the streams, and fails. */
fv_status dry_run_wait(dry_run_t *run, double seconds);

/* Its callback is not called again. */
void dry_run_stop(dry_run_t *run);

/* Starts it and waits for its end, showing progress under `title`. */
fv_status dry_run_run(dry_run_t *run, const char *title, fv_step_fn callback, void *user);

/* Of its first stream. */
fv_stream_statistics dry_run_statistics(const dry_run_t *run);

#endif
