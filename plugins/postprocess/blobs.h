/* The connected components of a thresholded map, each as its rectangle of least area. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_BLOBS_H
#define FOVEA_PLUGINS_POSTPROCESS_BLOBS_H

#include <fovea/image.h>

#include <glib.h>

/* The rectangle is around its pixels' indices, as OpenCV's minAreaRect() gives it to PaddleOCR. */
struct blob {
    fv_point center;
    fv_point along; /* the direction of `width`: a unit vector within 45 degrees of the x axis */
    double width, height;
    float mean; /* of its values */
    int64_t pixels;
};

/* Of the values above `threshold`, joined through edges and corners; by their first rows. */
GArray *blobs_find(const float *values, int32_t width, int32_t height, float threshold);

/* One for each label from 1 to `count` that a pixel has. */
GArray *blobs_of_labels(const int32_t *labels, int32_t count, const float *values, int32_t width,
                        int32_t height);

/* Clockwise from corner `first`, where 0 is the top left. Each side is `growth` longer. */
void blob_corners(const struct blob *blob, double growth, size_t first, fv_point scale,
                  fv_point corners[4]);

#endif
