/* Arithmetic on the four corners of oriented boxes. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_QUADS_H
#define FOVEA_PLUGINS_POSTPROCESS_QUADS_H

#include <fovea/outline.h>

/* The upright box around them. It has no area if one is not finite. */
fv_box quad_bounds(const fv_point *corners);

/* Intersection over union; 0 if they don't meet. */
float quad_overlap(const fv_point *a, const fv_point *b);

double quad_area_within(const fv_point *corners, fv_box box);

/* Makes it the smallest rectangle at its own angle that also holds `other`. */
void quad_extend(fv_point *corners, const fv_point *other);

#endif
