#ifndef FOVEA_DATA_TENSOR_H
#define FOVEA_DATA_TENSOR_H

#include "data/polygon.h"

#include <fovea/packet.h>

/* An inference with room for `tensor_count` tensors, to be filled in before it is shared.
 * `release` frees `owner`, which keeps the model and the tensors' memory alive. */
fv_inference *fv_inference_new(size_t tensor_count, fv_tensor **tensors, fv_release_fn release,
                               void *owner);

/* Another view of the same tensors, to be given a place of its own. */
fv_inference *fv_inference_share(const fv_inference *inference);

/* Notes that `region` of its input, to a fraction of a pixel, was made of `image`. */
void fv_inference_set_origin(fv_inference *inference, const fv_image *image, fv_box region);

/* Gives it the region of the inference whose tensors were its input, as so many pixels. */
void fv_inference_inherit(fv_inference *inference, const fv_inference *origin, int32_t width,
                          int32_t height);

/* The first step that adds it to a packet made it. `step` may be NULL. */
void fv_inference_claim(const fv_inference *inference, const char *step);

/* The first packet that gets it says what that image shows of the source image. Until then, this
 * gives the image's address, which is only to be compared. */
const void *fv_inference_unplaced_image(const fv_inference *inference);
void fv_inference_place(const fv_inference *inference, fv_polygon visible);

/* The part of the source image that the model saw; NULL if it was not fed an image. */
const fv_polygon *fv_inference_footprint(const fv_inference *inference);

/* Turns a tensor of float16 into float32, with new data that the caller frees. */
float *fv_tensor_widen(fv_tensor *tensor);

/* An inference with no model that owns a copy of an application's tensors. */
FV_MUST_CHECK fv_status fv_inference_from_tensors(const fv_tensor *tensors, size_t count,
                                                  const fv_inference **inference);

#endif
