/* What a user means by a step's property `points`, and whether they can work. */
#ifndef FOVEA_ANALYTICS_POINTS_H
#define FOVEA_ANALYTICS_POINTS_H

#include <fovea/plugin.h>

/* Otherwise they are fractions of the frame's size. */
bool points_are_pixels(const fv_points *points);

/* For a step's `check`. More than two must enclose something. */
FV_MUST_CHECK fv_status points_check(fv_node *node, const fv_points *points);

/* What only a frame can tell of points in pixels. Fails the frame if they miss it altogether. */
FV_MUST_CHECK fv_status points_check_pixels(const fv_node *node, const fv_points *points,
                                            fv_point size);

#endif
