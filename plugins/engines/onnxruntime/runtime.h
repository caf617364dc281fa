/* ONNX Runtime's library, opened when a model first needs it. */
#ifndef FOVEA_ENGINES_RUNTIME_H
#define FOVEA_ENGINES_RUNTIME_H

#include <fovea/engine.h>

#include <glib.h>
#include <onnxruntime_c_api.h>

/* That of ONNX Runtime 1.20, so that a GPU build for an older CUDA can stand in for Fovea's own. */
#define ORT_USED_API 20
#define ORT_PLACEMENT_API 23 /* says where a session wants its inputs */

struct ort_runtime {
    const OrtApi *api;
    OrtEnv *environment;
    OrtMemoryInfo *host_memory;
    const char *version, *path;
    int32_t api_version; /* that of 1.23 where the library and its header have it */
};

FV_MUST_CHECK fv_status ort_open(const struct ort_runtime **runtime);

/* Consumes what an ONNX Runtime call returned, and fails with its message if it is an error. */
FV_MUST_CHECK fv_status ort_check(OrtStatus *outcome);
#define ORT_TRY(call) FV_TRY(ort_check(call))

FV_MUST_CHECK fv_status ort_session_from_bytes(GBytes *model, const OrtSessionOptions *settings,
                                               OrtSession **session);

/* For the bytes of the model at `path`, whose weights may be in files beside that. */
FV_MUST_CHECK fv_status ort_settings_new(const char *path, int32_t threads,
                                         OrtSessionOptions **settings);

/* Each takes NULL. */
void ort_release_settings(OrtSessionOptions *settings);
void ort_release_session(OrtSession *session);
void ort_release_value(OrtValue *value);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrtSessionOptions, ort_release_settings)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrtSession, ort_release_session)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrtValue, ort_release_value)

#endif
