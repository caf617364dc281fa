#ifndef FOVEA_ENGINES_GPU_CHECK_H
#define FOVEA_ENGINES_GPU_CHECK_H

#include "engines/onnxruntime/runtime.h"

/* The engine's `probe` for a GPU. A provider loads without cuDNN, and without code for the card,
 * so only a convolution shows that it works. */
FV_MUST_CHECK fv_status ort_check_gpu(const struct ort_runtime *runtime,
                                      const fv_engine_options *options, char **detail);

#endif
