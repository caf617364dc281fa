/* Sessions on the CPU with the operator of silu_operator.h. Getting it into a model takes two
 * loads, so the optimised model is cached, and from there loads faster than the original. */
#ifndef FOVEA_ENGINES_MODEL_CACHE_H
#define FOVEA_ENGINES_MODEL_CACHE_H

#include "engines/onnxruntime/runtime.h"

/* NULL if the model has nothing to gain or can't be optimised; it is then loaded as it is. */
OrtSession *ort_optimised_session(const struct ort_runtime *runtime, GBytes *model,
                                  const fv_engine_options *options,
                                  const OrtSessionOptions *settings);

#endif
