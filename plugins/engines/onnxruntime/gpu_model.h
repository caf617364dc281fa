/* A model made ready for a GPU: what all its instances are made from. */
#ifndef FOVEA_ENGINES_GPU_MODEL_H
#define FOVEA_ENGINES_GPU_MODEL_H

#include "engines/onnxruntime/runtime.h"

#include <stdatomic.h>

/* The fastest first. */
enum gpu_route {
    TENSORRT_WITH_PROFILE,
    TENSORRT,
    CUDA_IN_HALF,
    CUDA,
};

struct gpu_model {
    const struct ort_runtime *runtime;
    char *path, *name;
    fv_engine_options options; /* it owns their texts */
    fv_signature signature;
    OrtMemoryInfo *memory; /* the GPU's */
    GBytes *bytes, *half;  /* the second is NULL unless it was asked for and could be made */
    fv_tensor profile[3];  /* with that route: the input at its smallest, usual and largest */
    enum gpu_route route;  /* the first instance goes down the list until one works */
    atomic_bool settled, no_graphs;
};

/* Sets `*model` even if it then fails. */
FV_MUST_CHECK fv_status gpu_model_load(const struct ort_runtime *runtime, const char *path,
                                       const fv_engine_options *options, struct gpu_model **model);
void gpu_model_free(struct gpu_model *model);

/* What an open axis of an input is called in `bytes`, for g_free(). */
char *gpu_model_axis_name(const char *input, size_t axis);

#endif
