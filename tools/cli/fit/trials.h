/* Running a model under many cards. Cards with one `input` share each inference. */
#ifndef FOVEA_CLI_FIT_TRIALS_H
#define FOVEA_CLI_FIT_TRIALS_H

#include "fit/pictures.h"

struct trial {
    fv_draft draft;
    fv_model *model; /* NULL if it does not run under that card */
    GArray *found;   /* of `struct annotation`, with the model's classes */
    guint done;      /* pictures, from the first */
    double score;    /* for the caller */
};

typedef struct trials {
    fv_inspection *inspection;
    const dataset_t *pictures;
    fv_harness *boxes;
    GPtrArray *all; /* of `struct trial` */
    guint inferences;
} trials_t;

fv_status trials_new(fv_inspection *inspection, const dataset_t *pictures, trials_t **trials);
void trials_free(trials_t *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(trials_t, trials_free)

/* The same trial for the same card. The draft's texts must last. */
struct trial *trials_find(trials_t *self, const fv_draft *draft);

/* Brings each of `some` to at least so many pictures. */
fv_status trials_run(trials_t *self, const GPtrArray *some, guint pictures);

#endif
