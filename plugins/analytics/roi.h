/* A line or polygon that a user laid on the source image, in pixels or in fractions of its size. */
#ifndef FOVEA_ANALYTICS_ROI_H
#define FOVEA_ANALYTICS_ROI_H

#include "analytics/geometry.h"

#define ROI_MAX_POINTS 256

/* In pixels. A box that the frame clips has its anchor right on the edge of an area that ends
 * there. */
#define ROI_EDGE_WIDTH 0.5

/* Starts zeroed. */
struct roi {
    fv_point points[ROI_MAX_POINTS]; /* in pixels */
    size_t count;                    /* 0 until there has been a frame */
    int32_t width, height;           /* of the latest frame */
    fv_point unit; /* the size that the given points are for: [1, 1] for fractions */
    bool quiet;    /* another of the step's has warned of a new size */
    bool changed;  /* by the latest packet */
};

/* Lays the points on the packet's source image. Pixels are those of the first frame that they
 * touch; earlier frames fail. */
FV_MUST_CHECK fv_status roi_place(struct roi *self, const fv_node *node, const fv_points *points,
                                  const fv_packet *packet);

/* How far the point lies outside the polygon; 0 within it. */
double roi_distance(const struct roi *self, fv_point point);

/* Whether the way from `from` to `to` meets the polygon's outline; if so, `shares` receives how far
 * along it does first and last. */
bool roi_intersect(const struct roi *self, fv_point from, fv_point to, double shares[2]);

/* Hands it to `draw`. */
FV_MUST_CHECK fv_status roi_show(const struct roi *self, fv_packet *packet, const char *caption,
                                 bool active);

#endif
