/* ONNX Runtime's ways of running a model on a GPU. */
#ifndef FOVEA_MODEL_PROVIDERS_H
#define FOVEA_MODEL_PROVIDERS_H

#include "model/engine.h"
#include "model/runtime.h"

/* Whether the provider and the libraries under it load; if not, fails with how to get them. */
FV_MUST_CHECK fv_status fv_provider_probe(const struct fv_runtime *runtime,
                                          enum fv_provider provider);

bool fv_wants_tensorrt(const struct fv_runtime *runtime, const struct fv_engine_options *options);

/* Adds to `session` the best that works of what `options` ask for. What the user named must work;
 * for the rest there is a notice, and `*on_gpu` may be false. `signature` is needed only if
 * fv_wants_tensorrt(). */
FV_MUST_CHECK fv_status fv_providers_add(const struct fv_runtime *runtime, const char *path,
                                         const struct fv_engine_options *options,
                                         const struct fv_signature *signature,
                                         OrtSessionOptions *session, bool *on_gpu);

#endif
