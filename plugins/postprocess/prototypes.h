/* Instance masks as YOLACT and the YOLOs make them: a weighted sum of planes that all objects
 * share. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_PROTOTYPES_H
#define FOVEA_PLUGINS_POSTPROCESS_PROTOTYPES_H

#include <fovea/plugin.h>

struct coefficients {
    const float *values;
    int64_t step, count;
};

/* The mask is where that sum, scaled bilinearly to the source image, is above 0 within `box` of the
 * model's input. */
FV_MUST_CHECK fv_status prototypes_make_mask(const fv_inference *inference,
                                             struct coefficients weights, fv_box box,
                                             fv_object *object);

/* Likewise from one ready-made plane, row by row, that covers the input. */
FV_MUST_CHECK fv_status logits_make_mask(const fv_inference *inference, const float *logits,
                                         int64_t width, int64_t height, fv_object *object);

/* Or from one that covers just `box`, which has an area. */
FV_MUST_CHECK fv_status box_logits_make_mask(const fv_inference *inference, const float *logits,
                                             int64_t width, int64_t height, fv_box box,
                                             fv_object *object);

#endif
