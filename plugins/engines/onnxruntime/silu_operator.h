/* SiLU as operators for ONNX Runtime, in float, quantised, and with its convolution. */
#ifndef FOVEA_ENGINES_SILU_OPERATOR_H
#define FOVEA_ENGINES_SILU_OPERATOR_H

#include "engines/onnxruntime/runtime.h"

/* Lets the sessions made with `options` use them. */
FV_MUST_CHECK fv_status silu_register(const struct ort_runtime *runtime,
                                      OrtSessionOptions *options);

#endif
