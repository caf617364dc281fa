/* A convex part of the source image: what is left of it after any chain of crops and warps. */
#ifndef FOVEA_DATA_POLYGON_H
#define FOVEA_DATA_POLYGON_H

#include <fovea/image.h>

#define FV_MAX_VERTICES 16

typedef struct fv_polygon {
    int32_t count; /* 0 if it is empty */
    fv_point vertices[FV_MAX_VERTICES];
} fv_polygon;

fv_polygon fv_polygon_of_box(fv_box box);

/* Empty for NULL. */
fv_polygon fv_polygon_of_image(const fv_image *image);

/* Keeps what lies within `box` of another image, which `to_source` maps to the polygon's. */
void fv_polygon_clip(fv_polygon *polygon, const fv_transform *to_source, fv_box box);

/* All zero if it is empty. */
fv_box fv_polygon_bounds(const fv_polygon *polygon);

/* Where the row at height `y` enters and leaves it. False if it misses. */
bool fv_polygon_span(const fv_polygon *polygon, double y, double *left, double *right);

#endif
