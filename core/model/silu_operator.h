/* SiLU as operators for ONNX Runtime, in float and quantised. */
#ifndef FOVEA_MODEL_SILU_OPERATOR_H
#define FOVEA_MODEL_SILU_OPERATOR_H

#include "model/runtime.h"

#define FV_SILU_DOMAIN "fovea"
#define FV_SILU_NAME "Silu"

/* Of uint8. After x, it takes a constant scale and zero point for each of x, its sigmoid, and the
 * result. */
#define FV_QUANTISED_SILU_NAME "QuantisedSilu"

/* Lets the sessions made with `options` use them. */
FV_MUST_CHECK fv_status fv_silu_register(const struct fv_runtime *runtime,
                                         OrtSessionOptions *options);

#endif
