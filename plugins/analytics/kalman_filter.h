/* BoT-SORT's motion model (Aharon, Orfaig and Bobrovsky, 2022): a Kalman filter on a box's centre,
 * width and height, each with a constant rate, and with noise in proportion to the box's size. The
 * four do not interact, so each is a filter of two states. It steps by seconds, not frames. */
#ifndef FOVEA_ANALYTICS_KALMAN_FILTER_H
#define FOVEA_ANALYTICS_KALMAN_FILTER_H

#include <fovea/image.h>

struct kalman_filter {
    struct kalman_axis {
        double value, rate;
        double value_variance, covariance, rate_variance;
    } axes[4]; /* centre x, centre y, width, height */
};

struct kalman_filter kalman_filter_new(fv_box box);

/* Where the box should be this long after the last update. */
fv_box kalman_filter_predict(const struct kalman_filter *self, double seconds);

/* Before an update: allows that the box has moved by as much as its size in this long. */
void kalman_filter_allow_leap(struct kalman_filter *self, double seconds);

/* Takes in a box that was seen this long after the last update, with a `trust` from
 * above 0 to 1, by which its noise is divided. */
void kalman_filter_update(struct kalman_filter *self, double seconds, fv_box box, double trust);

/* Follows the camera: `map` is as for box_carried(). */
void kalman_filter_transform(struct kalman_filter *self, const fv_transform *map);

#endif
