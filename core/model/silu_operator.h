/* fv_silu() as an operator for ONNX Runtime. */
#ifndef FOVEA_MODEL_SILU_OPERATOR_H
#define FOVEA_MODEL_SILU_OPERATOR_H

#include "model/runtime.h"

#define FV_SILU_DOMAIN "fovea"
#define FV_SILU_NAME "Silu"

/* Lets the sessions made with `options` use it. */
FV_MUST_CHECK fv_status fv_silu_register(const struct fv_runtime *runtime,
                                         OrtSessionOptions *options);

#endif
