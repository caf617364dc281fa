/* What a trial found in each frame. */
#ifndef FOVEA_CLI_MEASURE_FINDINGS_H
#define FOVEA_CLI_MEASURE_FINDINGS_H

#include "measure/dataset.h"
#include "measure/trial.h"

struct finding {
    const char *label; /* interned */
    int32_t class_id;  /* the model's */
    bool described;    /* no object, but a class given to its box or to the whole frame */
    struct mark mark;  /* whose picture is the frame, and whose class is not yet known */
};

struct frame_outcome {
    struct picture_size size;
    char *error;
    bool seen;   /* it got to the end, and some branch did not skip it */
    GArray *ids; /* of the objects taken so far, since branches share them */
};

typedef struct findings {
    GArray *frames;    /* of `struct frame_outcome` */
    GArray *list;      /* of `struct finding` */
    GPtrArray *labels; /* all that its models and its findings have, interned */
    GHashTable *known; /* those labels, and the models that they came from */
    const char *step;
    GMutex lock;
} findings_t;

/* Runs the trial, and takes the objects as `step` left them; with NULL, as all its ends did. They
 * are rounded as in a line of results, so that they score the same as those. */
fv_status findings_collect(trial_t *trial, const char *step, const char *title,
                           findings_t **result);

void findings_free(findings_t *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(findings_t, findings_free)

#endif
