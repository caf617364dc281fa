/* How well a variant does on a dataset. */
#ifndef FOVEA_CLI_MEASURE_EVALUATION_H
#define FOVEA_CLI_MEASURE_EVALUATION_H

#include "measure/detections.h"
#include "measure/score.h"

#define EVALUATION_MIN_SCORE 0.01

struct evaluation_options {
    double min_score; /* what thresholds are lowered to; 0 leaves them */
    const char *step; /* whose objects to score; NULL for the stream's ends */
    GStrv matches;    /* "LABEL=CLASS", where the model's name for a class is not the set's */
    /* The classes to score. If it is empty, the first evaluation fills it in for all later ones. */
    GPtrArray *classes;
    struct metric metric; /* of the kind that the dataset was read for */
};

typedef struct evaluation {
    char *label;
    struct score *scores;    /* for each class of the dataset */
    const struct score *all; /* over those that are scored */
    GPtrArray *failed;       /* paths of pictures, whose boxes count as missed */
    guint skipped;           /* pictures, likewise */
} evaluation_t;

fv_status evaluate(const struct variant *variant, const dataset_t *dataset,
                   const struct evaluation_options *options, evaluation_t **result);

void evaluation_free(evaluation_t *evaluation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(evaluation_t, evaluation_free)

/* Accuracy where there are no labels: the mAP of `found` with `reference` for the truth. NaN if
 * that has nothing in it. */
double agreement(const detections_t *reference, const detections_t *found);

/* plot.c: precision against recall, as SVG, for each of several or for the classes of one. */
#define PLOT_SIGNATURE "<svg class=\"fovea\""
char *plot_evaluations(const GPtrArray *evaluations, const dataset_t *dataset);

#endif
