/* How near a found object is to a true one, from 0 to 1, as COCO defines it for each task. */
#ifndef FOVEA_CLI_MEASURE_SIMILARITY_H
#define FOVEA_CLI_MEASURE_SIMILARITY_H

#include "measure/dataset.h"

struct metric {
    enum outline_kind kind; /* with none, boxes are compared */
    /* Each keypoint's spread among labellers. With none: COCO's for 17, and else 1 / their count.
     */
    fv_numbers sigmas;
};

/* Intersection over union, or with a crowd the share of the found that lies in it; for keypoints,
 * their OKS. Both have an outline of the metric's kind, and as many keypoints. */
double similarity(const struct metric *metric, const struct annotation *found,
                  const struct annotation *truth);

#endif
