/* What an object looks like, as a vector that is compared by cosine: a model's embedding, or else
 * histograms of its colours. */
#ifndef FOVEA_ANALYTICS_APPEARANCE_H
#define FOVEA_ANALYTICS_APPEARANCE_H

#include <fovea/image.h>

/* Of length 1. Zeroed if it is unknown. */
struct appearance {
    float *values;
    size_t count;
};

struct appearance appearance_of_vector(const float *values, size_t count);

/* Of a box in an I420 image. */
struct appearance appearance_of_colors(const fv_pixels *pixels, fv_box box);

/* From 0 to 2; NaN if they can't be compared. */
double appearance_distance(struct appearance a, struct appearance b);

/* Moves it towards `other` by a share from 0 to 1; all the way if they can't be compared. */
void appearance_blend(struct appearance *self, struct appearance other, double share);

void appearance_clear(struct appearance *self);

/* The usual distances between two views of one object, and between two objects. Learning them suits
 * any model and scene, with no threshold to set. Starts zeroed. */
struct appearance_scale {
    struct running_mean {
        double value;
        int32_t count;
    } same, different;
};

/* Either may be NaN. */
void appearance_scale_learn(struct appearance_scale *self, double same, double different);

/* 1 for a distance that is usual for one object, and 0 for one that is usual for two. NaN where
 * appearance tells nothing, as in a flock of sheep. */
double appearance_likeness(const struct appearance_scale *self, double distance);

#endif
