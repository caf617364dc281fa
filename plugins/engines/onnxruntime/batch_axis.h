/* Most models are exported for one image at a time, which leaves a GPU idle between layers. */
#ifndef FOVEA_ENGINES_BATCH_AXIS_H
#define FOVEA_ENGINES_BATCH_AXIS_H

#include "engines/onnxruntime/onnx_file.h"
#include "engines/onnxruntime/runtime.h"

/* The rewrite alone, which may well change the outputs. */
void onnx_open_batch_axis(onnx_file *file, const char *input);

/* The model as it is, on the CPU. */
struct ort_single {
    const struct ort_runtime *runtime;
    OrtSession *session;
    const OrtSessionOptions *settings;
    GBytes *bytes;
    const fv_engine_options *options;
    const char *name;
};

/* Makes `file` and its signature take a batch of any size, if a trial shows that each image then
 * gets the outputs that it gets alone. The verdict is cached. */
void ort_add_batch_axis(const struct ort_single *single, onnx_file *file, fv_signature *signature);

#endif
