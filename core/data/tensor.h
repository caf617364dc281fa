#ifndef FOVEA_DATA_TENSOR_H
#define FOVEA_DATA_TENSOR_H

#include <fovea/packet.h>

/* An inference with room for `tensor_count` tensors, to be filled in before it is shared.
 * `release` frees `owner`, which keeps the model and the tensors' memory alive. */
fv_inference *fv_inference_new(size_t tensor_count, fv_tensor **tensors, fv_release_fn release,
                               void *owner);

/* Turns a tensor of float16 into float32, with new data that the caller frees. */
float *fv_tensor_widen(fv_tensor *tensor);

/* An inference with no model that owns a copy of an application's tensors. */
FV_MUST_CHECK fv_status fv_inference_from_tensors(const fv_tensor *tensors, size_t count,
                                                  const fv_inference **inference);

#endif
