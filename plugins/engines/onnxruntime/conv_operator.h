/* The convolutions of conv.h as an operator for ONNX Runtime. */
#ifndef FOVEA_ENGINES_CONV_OPERATOR_H
#define FOVEA_ENGINES_CONV_OPERATOR_H

#include "engines/onnxruntime/runtime.h"

/* Turns the description of an operator with one input and one output of floats into this one's. */
void conv_describe_operator(OrtCustomOp *description);

/* The channels in a block, if the runtime's blocked layout is the one that the operator reads on
 * this processor; else 0. */
int64_t conv_lanes(const struct ort_runtime *runtime, const OrtSessionOptions *settings);

#endif
