/* A loaded ONNX file, shared by every stream that names it. */
#ifndef FOVEA_MODEL_ENGINE_H
#define FOVEA_MODEL_ENGINE_H

#include "base/base.h"

#include <fovea/image.h>
#include <fovea/tensor.h>

typedef struct fv_engine fv_engine;

/* What a model declares. Its tensors have no data, and -1 for a dimension of any size. */
struct fv_signature {
    fv_tensor *inputs, *outputs;
    size_t input_count, output_count;
    bool batches; /* every input and output leads with an axis of any size */
};

#define FV_MAX_BATCH 32

enum fv_provider {
    FV_PROVIDER_AUTO,
    FV_PROVIDER_CUDA,
    FV_PROVIDER_TENSORRT,
};

enum fv_precision {
    FV_PRECISION_FP32,
    FV_PRECISION_FP16,
};

/* Streams share an engine if they agree on all of this. */
struct fv_engine_options {
    bool any_size; /* see any_size.h */
    int32_t device, threads;
    /* Only for a GPU, and zero on the CPU. */
    int32_t provider, precision;
    fv_rect smallest, largest; /* the sizes of image that it will be fed; zero if unknown */
};

FV_MUST_CHECK fv_status fv_engine_acquire(const char *path, const struct fv_engine_options *options,
                                          fv_engine **engine);
void fv_engine_release(fv_engine *engine);
const struct fv_signature *fv_engine_signature(const fv_engine *engine);

/* Where it runs, which is FV_CPU if ONNX Runtime could not use the GPU that was asked for. */
int32_t fv_engine_device(const fv_engine *engine);

/* One run, and then its outputs. It must not outlive its engine. */
typedef struct fv_run fv_run;

FV_MUST_CHECK fv_status fv_run_new(fv_engine *engine, fv_run **run);
fv_run *fv_run_ref(fv_run *run);
void fv_run_unref(fv_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_run, fv_run_unref)

/* Runs with one named tensor for each input, of which `on_gpu`, unless NULL, is in the memory of
 * the engine's GPU. `*outputs` are on the host, in the signature's order, and last as long as the
 * run. */
FV_MUST_CHECK fv_status fv_run_execute(fv_run *run, const fv_tensor *inputs,
                                       const fv_tensor *on_gpu, const fv_tensor **outputs);

/* From another thread: makes fv_run_execute() fail at its next layer. */
void fv_run_abort(fv_run *run);

#endif
