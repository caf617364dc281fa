/* The crop of an object that has corners of its own, such as a line of text. */
#ifndef FOVEA_INFER_STRAIGHT_CROP_H
#define FOVEA_INFER_STRAIGHT_CROP_H

#include <fovea/property.h>

/* Its corners, with each side moved out by its `margin` along the object's own axes, to be released
 * with g_free(). NULL if it has none, or they enclose nothing that could be straightened. */
fv_point *straight_crop_corners(const fv_object *object, fv_numbers margin);

#endif
