/* The real ONNX Runtime, pretending to have the CUDA and TensorRT providers, so that Fovea's side
 * of them runs against the emulator. It shows nothing about the providers themselves.
 *
 * It writes what it was asked to PRETEND_LOG, and with PRETEND_BROKEN=TensorRT or CUDA refuses that
 * provider as a missing library would. With PRETEND_PARTS it refuses a session that has a profile,
 * as TensorRT's provider does for a model that it takes only in parts. */
#include "data/gpu_module.h"

#include <dlfcn.h>
#include <glib.h>
#include <onnxruntime_c_api.h>
#include <stdio.h>
#include <string.h>

static const OrtApiBase *real_base;
static const OrtApi *real;
static OrtApi pretended;
static const OrtSessionOptions *profiled;

G_GNUC_PRINTF(1, 2) static void record(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    FILE *log = fopen(g_getenv("PRETEND_LOG"), "a");
    g_assert_nonnull(log);
    fprintf(log, "%s\n", line);
    fclose(log);
}

static OrtStatus *list_providers(char ***names, int *count)
{
    static char *all[] = {"TensorrtExecutionProvider", "CUDAExecutionProvider"};
    *names = all;
    *count = G_N_ELEMENTS(all);
    return NULL;
}

static OrtStatus *release_list(char **names G_GNUC_UNUSED, int count G_GNUC_UNUSED)
{
    return NULL;
}

static OrtStatus *update(GString *options, const char *const *keys, const char *const *values,
                         size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(options, " %s=%s", keys[i], values[i]);
    if (g_getenv("PRETEND_BROKEN") && g_str_has_prefix(options->str, g_getenv("PRETEND_BROKEN")))
        return real->CreateStatus(ORT_FAIL, "a library is missing");
    return NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PROVIDER(Name)                                                                             \
    static OrtStatus *create_##Name(Ort##Name##ProviderOptionsV2 **options)                        \
    {                                                                                              \
        *options = (Ort##Name##ProviderOptionsV2 *)g_string_new(#Name);                            \
        return NULL;                                                                               \
    }                                                                                              \
    static OrtStatus *update_##Name(Ort##Name##ProviderOptionsV2 *options,                         \
                                    const char *const *keys, const char *const *values,            \
                                    size_t count)                                                  \
    {                                                                                              \
        return update((GString *)options, keys, values, count);                                    \
    }                                                                                              \
    static OrtStatus *append_##Name(OrtSessionOptions *session,                                    \
                                    const Ort##Name##ProviderOptionsV2 *options)                   \
    {                                                                                              \
        if (strstr(((const GString *)options)->str, "trt_profile"))                                \
            profiled = session;                                                                    \
        record("%s", ((const GString *)options)->str);                                             \
        return NULL;                                                                               \
    }                                                                                              \
    static void release_##Name(Ort##Name##ProviderOptionsV2 *options)                              \
    {                                                                                              \
        g_string_free((GString *)options, TRUE);                                                   \
    }
// NOLINTEND(bugprone-macro-parentheses)
PROVIDER(CUDA)
PROVIDER(TensorRT)

static OrtStatus *create_session(const OrtEnv *environment, const char *path,
                                 const OrtSessionOptions *options, OrtSession **session)
{
    if (g_getenv("PRETEND_PARTS") && g_steal_pointer(&profiled) == options)
        return real->CreateStatus(ORT_EP_FAIL, "an input of a subgraph has no shape profiles");
    return real->CreateSession(environment, path, options, session);
}

/* Reads device memory on a queue of its own, as a provider does, and so sees only finished work. */
static OrtStatus *bind(const OrtMemoryInfo *memory, void *data, size_t size, const int64_t *shape,
                       size_t rank, ONNXTensorElementDataType type, OrtValue **value)
{
    const char *place = "";
    int device = 0;
    g_assert_null(real->MemoryInfoGetName(memory, &place));
    g_assert_null(real->MemoryInfoGetId(memory, &device));
    record("input %s:%d %" G_GINT64_FORMAT, place, device, shape[0]);
    if (strcmp(place, "Cuda") != 0)
        return real->CreateTensorWithDataAsOrtValue(memory, data, size, shape, rank, type, value);

    OrtAllocator *allocator;
    void *on_host = NULL;
    g_assert_null(real->GetAllocatorWithDefaultOptions(&allocator));
    g_assert_null(real->CreateTensorAsOrtValue(allocator, shape, rank, type, value));
    g_assert_null(real->GetTensorMutableData(*value, &on_host));
    const struct fv_gpu_module *gpu =
        dlsym(dlopen(g_getenv("FOVEA_CUDA_MODULE"), RTLD_NOW), "fv_gpu_module");
    const fv_plane from = {data, (ptrdiff_t)size, (int32_t)size, 1, 1};
    const fv_plane to = {on_host, (ptrdiff_t)size, (int32_t)size, 1, 1};
    struct fv_gpu_queue queue;
    g_assert_null(gpu->open(device, &queue));
    g_assert_null(gpu->download(queue, &from, &to, 1));
    g_assert_null(gpu->close(queue));
    return NULL;
}

static const OrtApi *get_api(uint32_t version)
{
    real = real_base->GetApi(version);
    pretended = *real;
    pretended.GetAvailableProviders = list_providers;
    pretended.ReleaseAvailableProviders = release_list;
    pretended.CreateCUDAProviderOptions = create_CUDA;
    pretended.UpdateCUDAProviderOptions = update_CUDA;
    pretended.SessionOptionsAppendExecutionProvider_CUDA_V2 = append_CUDA;
    pretended.ReleaseCUDAProviderOptions = release_CUDA;
    pretended.CreateTensorRTProviderOptions = create_TensorRT;
    pretended.UpdateTensorRTProviderOptions = update_TensorRT;
    pretended.SessionOptionsAppendExecutionProvider_TensorRT_V2 = append_TensorRT;
    pretended.ReleaseTensorRTProviderOptions = release_TensorRT;
    pretended.CreateSession = create_session;
    pretended.CreateTensorWithDataAsOrtValue = bind;
    return &pretended;
}

FV_API const OrtApiBase *OrtGetApiBase(void)
{
    static OrtApiBase base;
    const OrtApiBase *(*get_real)(void) = dlsym(dlopen(REAL_RUNTIME, RTLD_NOW), "OrtGetApiBase");
    real_base = get_real();
    base = (OrtApiBase){get_api, real_base->GetVersionString};
    return &base;
}
