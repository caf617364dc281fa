/* ONNX Runtime, opened when a model is first needed. */
#ifndef FOVEA_MODEL_RUNTIME_H
#define FOVEA_MODEL_RUNTIME_H

#include "base/base.h"

#include <onnxruntime_c_api.h>

struct fv_runtime {
    const OrtApi *api;
    OrtEnv *environment;
    OrtMemoryInfo *host_memory;
    const char *version, *path;
};

FV_MUST_CHECK fv_status fv_runtime_open(const struct fv_runtime **runtime);

/* Consumes what an ONNX Runtime call returned, and fails with its message if it is an error. */
FV_MUST_CHECK fv_status fv_runtime_check(OrtStatus *outcome);

#endif
