/* For bottom-up pose models, whose heat maps have a peak for each person's joint. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_HEAT_MAPS_H
#define FOVEA_PLUGINS_POSTPROCESS_HEAT_MAPS_H

#include "postprocess/skeleton.h"

#define MAX_PEAKS 128

/* They cover the model's input. Places are in cells, where whole numbers are their centres. */
struct maps {
    const float *values;
    int32_t width, height;
    int64_t cell_step, channel_step;
};

struct peaks {
    fv_keypoint points[MAX_PEAKS];
    int32_t count;
};

/* Bilinear. */
float maps_value(const struct maps *maps, int32_t channel, float x, float y);

/* The highest of the local maxima above `least`, in no order. */
void maps_find_peaks(const struct maps *maps, int32_t joint, float least, struct peaks *peaks);

/* Sends an object around the joints. One that is NULL is put in its middle, and scores 0. */
void maps_add_person(const struct maps *maps, const fv_inference *inference,
                     const fv_keypoint *const *joints, size_t count, float score,
                     const fv_candidate_sink *sink);

#endif
