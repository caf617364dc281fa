/* x * sigmoid(x) in one pass, as an operator of our own. It follows nearly every convolution of a
 * YOLO, where ONNX Runtime's Sigmoid and Mul take a third of the model's time on a CPU. */
#ifndef FOVEA_MODEL_SILU_H
#define FOVEA_MODEL_SILU_H

#include "model/runtime.h"

#define FV_SILU_DOMAIN "fovea"
#define FV_SILU_NAME "Silu"

/* The name of the instructions that it uses here; NULL if the processor lacks them. */
const char *fv_silu_instructions(void);

/* Lets the sessions made with `options` use it. */
FV_MUST_CHECK fv_status fv_silu_register(const struct fv_runtime *runtime,
                                         OrtSessionOptions *options);

#endif
