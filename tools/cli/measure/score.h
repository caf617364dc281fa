/* Average precision and recall, as COCO defines them. */
#ifndef FOVEA_CLI_MEASURE_SCORE_H
#define FOVEA_CLI_MEASURE_SCORE_H

#include "measure/similarity.h"

enum figure {
    AP,
    AP50,
    AP75,
    AP_SMALL,
    AP_MEDIUM,
    AP_LARGE,
    AR1,
    AR10,
    AR50,
    AR75,
    AR,
    AR_SMALL,
    AR_MEDIUM,
    AR_LARGE,
    FIGURE_COUNT,
};

enum {
    RECALL_LEVELS = 101,
};

struct score {
    guint truths, found;          /* the former without crowds */
    double figures[FIGURE_COUNT]; /* in percent; NaN if there was nothing to find */
    double curve[RECALL_LEVELS];  /* precision at each level of recall, at an overlap of a half */
};

/* A score for each class and then one for all, from two arrays of `struct annotation`, which it
 * sorts. */
struct score *score_annotations(const struct metric *metric, GArray *truths, GArray *found,
                                guint class_count);

#endif
