/* Which of a model's classes stands for each of a data set's, and scoring by that. */
#ifndef FOVEA_CLI_FIT_CLASSES_H
#define FOVEA_CLI_FIT_CLASSES_H

#include "fit/trials.h"

typedef struct class_map {
    int32_t *to_model; /* for each class of the set; -1 if it is not scored */
    bool learnt;       /* from where the boxes lie, since neither names nor order told */
    bool pooled;       /* the model's classes are not told apart */
    char *labels;      /* for the card, as YAML; or NULL */
} class_map_t;

/* From what a trial has found in all the pictures. */
class_map_t *class_map_new(trials_t *trials, const struct trial *trial, bool labelled);
void class_map_free(class_map_t *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(class_map_t, class_map_free)

/* A trial's mAP on the first so many pictures. With no `map`, classes are not told apart. With
 * `micro`, all classes share one precision-recall curve, which varies less on few pictures. */
double score_trial(const dataset_t *pictures, const struct trial *trial, const class_map_t *map,
                   guint count, bool micro);

#endif
