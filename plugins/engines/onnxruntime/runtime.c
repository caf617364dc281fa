#include "engines/onnxruntime/runtime.h"

#include "engines/onnxruntime/libraries.h"

#include <string.h>

static struct ort_runtime opened;

fv_status ort_check(OrtStatus *outcome)
{
    if (!outcome)
        return FV_OK;
    g_autofree char *message = g_strdup(opened.api->GetErrorMessage(outcome));
    opened.api->ReleaseStatus(outcome);
    /* Some begin with a place in its source and a code. */
    const char *cause = g_strrstr(g_strstrip(message), " : FAIL : ");
    return fv_fail(FV_FAILED, "%s", cause ? cause + strlen(" : FAIL : ") : message);
}

/* Its errors also come back as statuses, which is where the user hears of them. Of its warnings,
 * two say that a GPU is much slower than it should be. */
static void on_log(void *user G_GNUC_UNUSED, OrtLoggingLevel level G_GNUC_UNUSED,
                   const char *category G_GNUC_UNUSED, const char *id G_GNUC_UNUSED,
                   const char *place G_GNUC_UNUSED, const char *message)
{
    fv_log(FV_LOG_DEBUG, "ONNX Runtime: %s", message);
    if (strstr(message, "Memcpy nodes are added"))
        fv_log_once(FV_LOG_WARNING, "some layers of a model have no GPU kernel, so data goes to "
                                    "the CPU and back; compare its speed with 'device: cpu'");
    if (strstr(message, "running in Fallback mode"))
        fv_log_once(FV_LOG_WARNING, "cuDNN has no fast kernel for some convolutions of a model; "
                                    "try 'provider: tensorrt'");
}

static fv_status open_library(void)
{
    const char *fix = "set FOVEA_ONNXRUNTIME to a libonnxruntime.so of version 1.20 or later";
    g_autofree char *path = ort_library_path();
    const OrtApiBase *(*get_base)(void);
    if (fv_load_symbol(path, "OrtGetApiBase", (void **)&get_base) != FV_OK)
        return fv_fail(FV_FAILED, "cannot load ONNX Runtime: %s; %s", fv_error_message(), fix);

    /* Asking an old library for a newer API would make it print. */
    opened.version = get_base()->GetVersionString();
    const int64_t minor = g_str_has_prefix(opened.version, "1.")
                              ? g_ascii_strtoll(opened.version + 2, NULL, 10)
                              : INT32_MAX;
    opened.api_version =
        MIN(minor, ORT_API_VERSION) >= ORT_PLACEMENT_API ? ORT_PLACEMENT_API : ORT_USED_API;
    opened.api = minor < ORT_USED_API ? NULL : get_base()->GetApi(opened.api_version);
    if (!opened.api)
        return fv_fail(FV_FAILED, "%s is ONNX Runtime %s; %s", path, opened.version, fix);
    FV_TRY(ort_check(opened.api->CreateEnvWithCustomLogger(on_log, NULL, ORT_LOGGING_LEVEL_WARNING,
                                                           "fovea", &opened.environment)));
    ORT_TRY(opened.api->DisableTelemetryEvents(opened.environment));
    FV_TRY(ort_check(opened.api->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault,
                                                     &opened.host_memory)));
    opened.path = g_strdup(path);
    return FV_OK;
}

fv_status ort_open(const struct ort_runtime **runtime)
{
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    *runtime = &opened;
    return opened.path ? FV_OK : open_library();
}

fv_status ort_session_from_bytes(GBytes *model, const OrtSessionOptions *settings,
                                 OrtSession **session)
{
    return ort_check(
        opened.api->CreateSessionFromArray(opened.environment, g_bytes_get_data(model, NULL),
                                           g_bytes_get_size(model), settings, session));
}

fv_status ort_settings_new(const char *path, int32_t threads, OrtSessionOptions **settings)
{
    g_autofree char *folder = g_path_get_dirname(path);
    ORT_TRY(opened.api->CreateSessionOptions(settings));
    ORT_TRY(opened.api->SetIntraOpNumThreads(*settings, threads));
    return ort_check(opened.api->AddSessionConfigEntry(
        *settings, "session.model_external_initializers_file_folder_path", folder));
}

void ort_release_settings(OrtSessionOptions *settings)
{
    opened.api->ReleaseSessionOptions(settings);
}

void ort_release_session(OrtSession *session)
{
    opened.api->ReleaseSession(session);
}

void ort_release_value(OrtValue *value)
{
    opened.api->ReleaseValue(value);
}
