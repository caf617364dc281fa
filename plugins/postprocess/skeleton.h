/* Which keypoints are joined when they are drawn. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_SKELETON_H
#define FOVEA_PLUGINS_POSTPROCESS_SKELETON_H

#include <fovea/plugin.h>

#define MAX_KEYPOINTS 256

#define SKELETON_PROPERTY(state)                                                                   \
    FV_POINTS(state, skeleton, .min = 0, .max = MAX_KEYPOINTS - 1, .max_count = 4 * MAX_KEYPOINTS, \
              .help = "The pairs of keypoints to join, counted from 0; by default a body's, if "   \
                      "there are 17, 26 or 133 keypoints")

/* For an object that has its keypoints. Fails if a pair names one that it lacks. */
FV_MUST_CHECK fv_status skeleton_attach(fv_points pairs, fv_object *object);

#endif
