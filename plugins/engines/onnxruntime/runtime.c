#include "engines/onnxruntime/runtime.h"

static struct ort_runtime opened;

fv_status ort_check(OrtStatus *outcome)
{
    if (!outcome)
        return FV_OK;
    g_autofree char *message = g_strdup(opened.api->GetErrorMessage(outcome));
    opened.api->ReleaseStatus(outcome);
    return fv_fail(FV_FAILED, "%s", g_strstrip(message));
}

/* Its errors also come back as statuses, which is where the user hears of them. */
static void on_log(void *user G_GNUC_UNUSED, OrtLoggingLevel level G_GNUC_UNUSED,
                   const char *category G_GNUC_UNUSED, const char *id G_GNUC_UNUSED,
                   const char *place G_GNUC_UNUSED, const char *message)
{
    fv_log(FV_LOG_DEBUG, "ONNX Runtime: %s", message);
}

static fv_status open_library(void)
{
    const char *fix = "set FOVEA_ONNXRUNTIME to a libonnxruntime.so of version 1.20 or later";
    const char *chosen = g_getenv("FOVEA_ONNXRUNTIME");
    g_autofree char *path =
        chosen && *chosen ? g_strdup(chosen) : fv_module_path("onnxruntime/libonnxruntime.so.1");
    const OrtApiBase *(*get_base)(void);
    if (fv_load_symbol(path, "OrtGetApiBase", (void **)&get_base) != FV_OK)
        return fv_fail(FV_FAILED, "cannot load ONNX Runtime: %s; %s", fv_error_message(), fix);

    /* Asking an old library for a newer API would make it print. */
    opened.version = get_base()->GetVersionString();
    const bool old = g_str_has_prefix(opened.version, "1.") &&
                     g_ascii_strtoll(opened.version + 2, NULL, 10) < ORT_USED_API;
    opened.api = old ? NULL : get_base()->GetApi(ORT_USED_API);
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

void ort_release_settings(OrtSessionOptions *settings)
{
    opened.api->ReleaseSessionOptions(settings);
}
