/* The keypoints of the one thing that a top-down pose model was shown. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_PEAKS_H
#define FOVEA_PLUGINS_POSTPROCESS_PEAKS_H

#include "postprocess/skeleton.h"

struct pose {
    fv_keypoint points[MAX_KEYPOINTS]; /* in the pixels of the model's input */
    size_t count;
    float score; /* the mean of theirs, from 0 to 1 */
};

#define REFINE_PROPERTY(state)                                                                     \
    FV_BOOL(state, refine, .initial = true,                                                        \
            .help = "Move a heat map's peak a quarter of a cell towards its higher neighbour")

/* From a heat map for each keypoint, or from SimCC's two outputs, a row of bins for each axis. */
FV_MUST_CHECK fv_status peaks_read(const fv_inference *inference, bool refine, struct pose *pose);

#endif
