/* What Fovea's own operators for ONNX Runtime share. */
#ifndef FOVEA_ENGINES_CUSTOM_OPERATOR_H
#define FOVEA_ENGINES_CUSTOM_OPERATOR_H

#include "engines/onnxruntime/runtime.h"

#define PASS_ON(call)                                                                              \
    do {                                                                                           \
        OrtStatus *outcome = (call);                                                               \
        if (outcome)                                                                               \
            return outcome;                                                                        \
    } while (0)

/* Defines a callback of an OrtCustomOp that has only a value to give. */
// clang-format off
#define ANSWER(name, type, value, ...)                                                             \
    static type name(const OrtCustomOp *op G_GNUC_UNUSED, ##__VA_ARGS__) { return value; }
// clang-format on

#endif
