/* For decoders: the numbers that follow a box's scores in Ultralytics' pose, segmentation and OBB
 * models. They come in the order of the fields below. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_TRAILER_H
#define FOVEA_PLUGINS_POSTPROCESS_TRAILER_H

#include "postprocess/skeleton.h"

struct trailer {
    int32_t keypoints, masks;
    bool oriented;
    int32_t ignore;
    bool keypoint_scores;
    fv_points skeleton;
};

/* For a state that begins with a `struct trailer`. */
#define TRAILER_PROPERTIES                                                                         \
    FV_INT(struct trailer, keypoints, .min = 0, .max = MAX_KEYPOINTS,                              \
           .help = "How many keypoints follow the scores"),                                        \
        FV_BOOL(struct trailer, keypoint_scores, .initial = true,                                  \
                .help = "Each keypoint has a score after its x and y"),                            \
        SKELETON_PROPERTY(struct trailer),                                                         \
        FV_INT(struct trailer, masks, .min = 0, .max = 1024,                                       \
               .help = "How many mask coefficients follow, for the output of prototypes"),         \
        FV_BOOL(struct trailer, oriented, .help = "An angle follows, in radians and clockwise"),   \
        FV_INT(struct trailer, ignore, .min = 0, .max = 1024,                                      \
               .help = "How many further numbers to pass over")

int64_t trailer_width(const struct trailer *self);

/* The output that holds the boxes: the first, unless that is the masks' prototypes. */
size_t trailer_head(const struct trailer *self, const fv_inference *inference);

/* In these, `numbers` is the start of a candidate's trailer, whose numbers lie `step` apart. */

/* Sends the candidate, with its keypoints and its corners. */
void trailer_add(const struct trailer *self, const float *numbers, int64_t step,
                 const fv_candidate *candidate, const fv_candidate_sink *sink);

/* For the decoder's `finish`: gives the object its skeleton and its mask. */
FV_MUST_CHECK fv_status trailer_finish(const struct trailer *self, const float *numbers,
                                       int64_t step, const fv_inference *inference,
                                       const fv_candidate *candidate, fv_object *object);

#endif
