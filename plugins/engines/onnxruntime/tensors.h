/* Between ONNX Runtime's values and declarations, and Fovea's tensors. */
#ifndef FOVEA_ENGINES_TENSORS_H
#define FOVEA_ENGINES_TENSORS_H

#include "engines/onnxruntime/runtime.h"

/* Fills a zeroed signature, which is to be cleared even after a failure. */
FV_MUST_CHECK fv_status ort_read_signature(const OrtApi *api, const OrtSession *session,
                                           fv_signature *signature);
void ort_clear_signature(fv_signature *signature);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fv_signature, ort_clear_signature)

/* A value that uses the tensor's own data, which is in `memory`. */
FV_MUST_CHECK fv_status ort_wrap(const OrtApi *api, const fv_tensor *tensor,
                                 const OrtMemoryInfo *memory, OrtValue **value);

/* Gives a named tensor the value's type, shape and data. */
FV_MUST_CHECK fv_status ort_unwrap(const OrtApi *api, OrtValue *value, fv_tensor *tensor);

/* Runs on tensors of the host's. `values` gets what keeps the outputs, and frees that. */
FV_MUST_CHECK fv_status ort_run(const struct ort_runtime *runtime, OrtSession *session,
                                const fv_signature *signature, const OrtRunOptions *options,
                                const fv_tensor *inputs, fv_tensor *outputs, GPtrArray *values);
GPtrArray *ort_values_new(void);

#endif
