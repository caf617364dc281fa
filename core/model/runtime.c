#include "model/runtime.h"

#include "base/folders.h"

#include <dlfcn.h>

/* That of ONNX Runtime 1.20, whatever the headers that Fovea was built with. */
#define API_VERSION 20

static struct fv_runtime opened;

/* Newer runtimes report to Microsoft as they load, unless this is set. setenv() is not safe beside
 * other threads, so it is done as the library loads; the Python package has done it before that. */
__attribute__((constructor)) static void disable_telemetry(void)
{
    if (g_strcmp0(g_getenv("ORT_DISABLE_TELEMETRY"), "1") != 0)
        g_setenv("ORT_DISABLE_TELEMETRY", "1", TRUE);
}

fv_status fv_runtime_check(OrtStatus *outcome)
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

/* The user's, else the one that came with Fovea, else the system's. */
static char *library_path(void)
{
    const char *chosen = g_getenv("FOVEA_ONNXRUNTIME");
    if (chosen && *chosen)
        return g_strdup(chosen);
    g_autofree char *modules = fv_module_folder();
    g_autofree char *own = g_build_filename(modules, "onnxruntime", FOVEA_ONNXRUNTIME_SONAME, NULL);
    return g_strdup(g_file_test(own, G_FILE_TEST_EXISTS) ? own : FOVEA_ONNXRUNTIME_SONAME);
}

static fv_status open_library(void)
{
    const char *mend = "set FOVEA_ONNXRUNTIME to a libonnxruntime.so of version 1.20 or later";
    g_autofree char *path = library_path();
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const OrtApiBase *(*get_base)(void) = library ? dlsym(library, "OrtGetApiBase") : NULL;
    if (!get_base)
        return fv_fail(FV_FAILED, "cannot load ONNX Runtime: %s; %s", dlerror(), mend);

    /* Asking an old library for a newer API would make it print. */
    opened.version = get_base()->GetVersionString();
    const bool old = g_str_has_prefix(opened.version, "1.") &&
                     g_ascii_strtoll(opened.version + 2, NULL, 10) < API_VERSION;
    opened.api = old ? NULL : get_base()->GetApi(API_VERSION);
    if (!opened.api)
        return fv_fail(FV_FAILED, "%s is ONNX Runtime %s; %s", path, opened.version, mend);
    FV_TRY(fv_runtime_check(opened.api->CreateEnvWithCustomLogger(
        on_log, NULL, ORT_LOGGING_LEVEL_WARNING, "fovea", &opened.environment)));
    FV_TRY(fv_runtime_check(opened.api->DisableTelemetryEvents(opened.environment)));
    FV_TRY(fv_runtime_check(opened.api->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault,
                                                            &opened.host_memory)));
    opened.path = g_strdup(path);
    return FV_OK;
}

fv_status fv_runtime_open(const struct fv_runtime **runtime)
{
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    *runtime = &opened;
    return opened.path ? FV_OK : open_library();
}
