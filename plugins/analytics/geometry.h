/* Points, lines and boxes. */
#ifndef FOVEA_ANALYTICS_GEOMETRY_H
#define FOVEA_ANALYTICS_GEOMETRY_H

#include <fovea/plugin.h>

enum {
    ANCHOR_BOTTOM,
    ANCHOR_CENTER
};

#define ANCHOR_PROPERTY(state)                                                                     \
    FV_CHOICE(state, anchor, .choices = FV_CHOICES("bottom", "center"),                            \
              .help = "An object's place: the middle of its box's bottom edge, or of its box")

bool polygon_encloses(const fv_point *corners, size_t count, fv_point point);

bool is_convex(const fv_point corners[4]);

/* The perspective that takes a square of side 1 to these corners. */
fv_transform from_square(const fv_point p[4]);

/* How far `point` lies to the right of the line from `a` through `b`, as the image is seen. */
double distance_right_of(fv_point a, fv_point b, fv_point point);

/* Where `point` lies along the line, from 0 at `a` to 1 at `b`. */
double share_along(fv_point a, fv_point b, fv_point point);

fv_point anchor_of(fv_box box, int32_t anchor);

/* From centre to centre. */
fv_point shift_between(fv_box from, fv_box to);

fv_box box_moved(fv_box box, fv_point shift);

/* By a map that shifts, scales and turns. The box stays upright, and keeps its shape. */
fv_box box_carried(fv_box box, const fv_transform *map);

/* The IoU that two boxes would have with one centre. */
double shape_overlap(fv_box a, fv_box b);

/* What a box's jitter is in proportion to. */
double longer_side_of(fv_box box);

#endif
