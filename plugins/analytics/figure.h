/* A line or polygon that a user laid on the source image, in pixels or in fractions of its size. */
#ifndef FOVEA_ANALYTICS_FIGURE_H
#define FOVEA_ANALYTICS_FIGURE_H

#include <fovea/plugin.h>

#define FIGURE_MAX_POINTS 256

enum {
    ANCHOR_BOTTOM,
    ANCHOR_CENTER
};

#define ANCHOR_PROPERTY(state)                                                                     \
    FV_CHOICE(state, anchor, .choices = FV_CHOICES("bottom", "center"),                            \
              .help = "An object's place: the middle of its box's bottom edge, or of its box")

/* Starts zeroed. */
struct figure {
    fv_point points[FIGURE_MAX_POINTS]; /* in pixels */
    size_t count;                       /* 0 until there has been a frame */
    int32_t width, height;              /* of the latest frame */
    fv_point unit; /* the size that the given points are for: [1, 1] for fractions */
    bool changed;  /* by the latest packet */
};

/* Lays the points on the packet's source image. Pixels are those of the first frame that they
 * touch; earlier frames fail. */
FV_MUST_CHECK fv_status figure_place(struct figure *self, const fv_node *node,
                                     const fv_points *points, const fv_packet *packet);

/* How far the point lies outside the polygon; 0 within it. */
double figure_distance(const struct figure *self, fv_point point);

/* Whether the way from `from` to `to` meets the polygon's outline; if so, `shares` receives how far
 * along it does first and last. */
bool figure_intersect(const struct figure *self, fv_point from, fv_point to, double shares[2]);

/* Hands it to `draw`. */
FV_MUST_CHECK fv_status figure_show(const struct figure *self, fv_packet *packet,
                                    const char *caption, bool active);

bool polygon_encloses(const fv_point *corners, size_t count, fv_point point);

/* How far `point` lies to the right of the line from `a` through `b`, as the image is seen. */
double distance_right_of(fv_point a, fv_point b, fv_point point);

/* Where `point` lies along the line, from 0 at `a` to 1 at `b`. */
double share_along(fv_point a, fv_point b, fv_point point);

fv_point anchor_of(fv_box box, int32_t anchor);

/* From centre to centre. */
fv_point shift_between(fv_box from, fv_box to);

fv_box box_moved(fv_box box, fv_point shift);

/* The IoU that two boxes would have with one centre. */
double shape_overlap(fv_box a, fv_box b);

/* What a box's jitter is in proportion to. */
double longer_side_of(fv_box box);

#endif
