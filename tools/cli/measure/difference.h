/* How far apart the outputs of two steps are. */
#ifndef FOVEA_CLI_MEASURE_DIFFERENCE_H
#define FOVEA_CLI_MEASURE_DIFFERENCE_H

#include "measure/step_output.h"

/* Each is the largest that was seen, but for the one that counts. */
enum gap {
    GAP_PIXELS,    /* in levels */
    GAP_CLASS_MAP, /* and objects' masks, in percent of their pixels */
    GAP_TENSORS,
    GAP_UNMATCHED, /* objects, attributes, classes and events that only one side has */
    GAP_BOXES,     /* and keypoints and corners, in pixels */
    GAP_SCORES,
    GAP_COUNT,
};

struct difference {
    double gaps[GAP_COUNT];
    bool matters;       /* it is past the tolerance */
    char mismatch[240]; /* why the two cannot be held against each other at all, or empty */
};

/* `tolerance` is a share: of 255 levels, of an element or 1 if that is more, of the image's longer
 * side, and of a score of 1. */
struct difference difference_between(const step_output_t *first, const step_output_t *second,
                                     double tolerance);

void difference_merge(struct difference *all, const struct difference *one);

/* "pixels by up to 3 levels; ...", or empty. */
char *difference_describe(const struct difference *difference);

/* Elements of tensors that are no proper numbers. */
struct faults {
    int64_t not_numbers, overflows;
};

struct faults faults_in(const step_output_t *output);

#endif
