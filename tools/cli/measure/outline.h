/* What is known of a true or a found object beyond its box. */
#ifndef FOVEA_CLI_MEASURE_OUTLINE_H
#define FOVEA_CLI_MEASURE_OUTLINE_H

#include "measure/spans.h"

enum outline_kind {
    OUTLINE_NONE,
    OUTLINE_MASK,
    OUTLINE_KEYPOINTS,
    OUTLINE_CORNERS,
};

/* Each part is NULL if it has none. */
struct outline {
    GArray *points;      /* of fv_point: keypoints, with an x of NaN if unlabelled; or 4 corners */
    GArray *mask;        /* of `struct span` */
    GPtrArray *polygons; /* a true mask's, until its picture's size is known; each of fv_point */
};

/* An array that owns them; and a new one in such an array. */
GPtrArray *outlines_new(void);
struct outline *outline_new(GPtrArray *owner);

void outline_add_point(struct outline *outline, double x, double y);

/* From `count` numbers, x and y in turn. */
void outline_add_polygon(struct outline *outline, const double *numbers, size_t count);

/* Rounded as in a line of results. NULL if the object has nothing of that kind. */
struct outline *outline_of_object(GPtrArray *owner, const fv_object *object, enum outline_kind kind,
                                  int32_t height);

/* A true one for a picture of this size: its points times `scale`, and its polygons as a mask. */
struct outline *outline_in_pixels(GPtrArray *owner, const struct outline *truth, fv_point scale,
                                  int32_t width, int32_t height);

#endif
