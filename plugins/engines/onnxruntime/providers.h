/* ONNX Runtime's ways of running a model on a GPU, and their options. */
#ifndef FOVEA_ENGINES_PROVIDERS_H
#define FOVEA_ENGINES_PROVIDERS_H

#include "engines/onnxruntime/runtime.h"

#define ORT_GET_GPU_RUNTIME                                                                        \
    "build Fovea again on this machine (./dev build, or pip install \".[cuda]\"), or install the " \
    "package fovea-cuda"

/* Each adds its provider to `session`, or fails with the cause and the fix. The provider works on
 * `queue`; with NULL there is no GPU to name, which only shows whether its libraries load. */

enum ort_cuda_use {
    ORT_ANY_SHAPES,
    ORT_FIXED_SHAPES,
    ORT_CUDA_GRAPH, /* and at fixed addresses */
};

FV_MUST_CHECK fv_status ort_add_cuda(const struct ort_runtime *runtime, fv_queue *queue,
                                     enum ort_cuda_use use, OrtSessionOptions *session);

struct ort_tensorrt_build {
    const fv_engine_options *options;
    const char *name, *digest; /* of the model */
    /* Its one input at its smallest, usual and largest; NULL has it build as shapes come. */
    const fv_tensor *profile;
};

/* `build` is NULL if `queue` is. */
FV_MUST_CHECK fv_status ort_add_tensorrt(const struct ort_runtime *runtime, fv_queue *queue,
                                         const struct ort_tensorrt_build *build,
                                         OrtSessionOptions *session);

/* FV_PROVIDER_CUDA or FV_PROVIDER_TENSORRT. */
FV_MUST_CHECK fv_status ort_load_provider(const struct ort_runtime *runtime, fv_provider provider);

#endif
