/* ONNX Runtime's ways of running a model on a GPU. */
#ifndef FOVEA_ENGINES_PROVIDERS_H
#define FOVEA_ENGINES_PROVIDERS_H

#include "engines/onnxruntime/runtime.h"

/* Whether the provider and the libraries under it load; if not, fails with how to get them. */
FV_MUST_CHECK fv_status ort_probe_provider(const struct ort_runtime *runtime, fv_provider provider);

bool ort_wants_tensorrt(const struct ort_runtime *runtime, const fv_engine_options *options);

/* Adds to `session` the best that works of what `options` ask for. What the user named must work;
 * for the rest there is a notice, and `*on_gpu` may be false. `signature` is needed only if
 * ort_wants_tensorrt(). */
FV_MUST_CHECK fv_status ort_add_providers(const struct ort_runtime *runtime, const char *path,
                                          const fv_engine_options *options,
                                          const fv_signature *signature, OrtSessionOptions *session,
                                          bool *on_gpu);

#endif
