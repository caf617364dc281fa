#include "engines/onnxruntime/providers.h"

#include "engines/onnxruntime/libraries.h"

#include <errno.h>
#include <string.h>

#define CUDA_PROVIDER "CUDAExecutionProvider"
#define TENSORRT_PROVIDER "TensorrtExecutionProvider"
#define STREAM_OPTION "user_compute_stream"
#define GET_TENSORRT                                                                               \
    "it needs TensorRT 10, and not 11: pip install 'tensorrt-cu13-libs<11' beside NVIDIA's "       \
    "other wheels"

enum {
    MAX_SETTINGS = 12,
};

typedef struct settings {
    const char *keys[MAX_SETTINGS];
    char *values[MAX_SETTINGS];
    size_t count;
} settings_list;

static void clear_settings(struct settings *settings)
{
    while (settings->count)
        g_free(settings->values[--settings->count]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(settings_list, clear_settings)

/* Consumes `value`. */
static void set(struct settings *settings, const char *key, char *value)
{
    settings->keys[settings->count] = key;
    settings->values[settings->count++] = value;
}

/* Which does not say that the libraries under it are here. */
static bool is_built(const struct ort_runtime *runtime, const char *name)
{
    char **names;
    int count;
    if (ort_check(runtime->api->GetAvailableProviders(&names, &count)) != FV_OK)
        return false;
    bool found = false;
    for (int i = 0; i < count; i++)
        found |= strcmp(names[i], name) == 0;
    runtime->api->ReleaseStatus(runtime->api->ReleaseAvailableProviders(names, count));
    return found;
}

static fv_status require_built(const struct ort_runtime *runtime, const char *name)
{
    if (!is_built(runtime, name))
        return fv_fail(FV_FAILED, "%s has no %s; " ORT_GET_GPU_RUNTIME, runtime->path, name);
    return FV_OK;
}

fv_status ort_add_cuda(const struct ort_runtime *runtime, fv_queue *queue, enum ort_cuda_use use,
                       OrtSessionOptions *session)
{
    FV_TRY(require_built(runtime, CUDA_PROVIDER));
    ort_preload(runtime->path, FV_PROVIDER_CUDA);
    g_auto(settings_list) settings = {0};
    if (queue)
        set(&settings, "device_id", g_strdup_printf("%d", fv_queue_device(queue)));
    /* The default times every algorithm for each new shape, which stalls the streams. */
    set(&settings, "cudnn_conv_algo_search", g_strdup("HEURISTIC"));
    /* The default doubles its memory each time, in case there is more to come. */
    set(&settings, "arena_extend_strategy",
        g_strdup(use == ORT_ANY_SHAPES ? "kNextPowerOfTwo" : "kSameAsRequested"));
    set(&settings, "enable_cuda_graph", g_strdup(use == ORT_CUDA_GRAPH ? "1" : "0"));

    const OrtApi *api = runtime->api;
    OrtCUDAProviderOptionsV2 *provider;
    ORT_TRY(api->CreateCUDAProviderOptions(&provider));
    OrtStatus *outcome = api->UpdateCUDAProviderOptions(
        provider, settings.keys, (const char *const *)settings.values, settings.count);
    /* Afterwards, since the call above forgets it. */
    if (!outcome && queue)
        outcome = api->UpdateCUDAProviderOptionsWithValue(provider, STREAM_OPTION,
                                                          fv_queue_cuda_stream(queue));
    if (!outcome)
        outcome = api->SessionOptionsAppendExecutionProvider_CUDA_V2(session, provider);
    api->ReleaseCUDAProviderOptions(provider);
    if (ort_check(outcome) != FV_OK)
        return fv_fail(FV_FAILED, "%s; " ORT_GET_GPU_RUNTIME, fv_error_message());
    return FV_OK;
}

/* "name:8x3x416x416" */
static char *shape_text(const fv_tensor *input)
{
    GString *text = g_string_new(input->name);
    for (int32_t axis = 0; axis < input->rank; axis++)
        g_string_append_printf(text, "%c%" G_GINT64_FORMAT, axis ? 'x' : ':', input->shape[axis]);
    return g_string_free(text, FALSE);
}

static int32_t tensorrt_version(void)
{
    int32_t (*version)(void);
    return fv_load_symbol("libnvinfer.so.10", "getInferLibVersion", (void **)&version) == FV_OK
               ? version()
               : 0;
}

static fv_status set_folder(struct settings *settings, const char *key, const char *cache,
                            const char *name, const char *facts, bool *empty)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts, -1);
    g_autofree char *leaf = g_strdup_printf("%s-%.16s", name, digest);
    /* The provider's options pass through text in which these two separate them. */
    char *folder = g_build_filename(cache, g_strdelimit(leaf, ";=", '_'), NULL);
    set(settings, key, folder);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fv_fail(FV_FAILED, "cannot make the folder '%s': %s", folder, g_strerror(errno));
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    *empty = !listing || !g_dir_read_name(listing);
    return FV_OK;
}

/* Engines are kept by model, options, kind of GPU and libraries. The layers' timings are kept by
 * the last two alone, so that the next model builds sooner. */
static fv_status set_build(struct settings *settings, const struct ort_runtime *runtime,
                           const struct ort_tensorrt_build *build)
{
    static const char *const profile_keys[] = {"trt_profile_min_shapes", "trt_profile_opt_shapes",
                                               "trt_profile_max_shapes"};
    const fv_engine_options *options = build->options;
    set(settings, "trt_fp16_enable", g_strdup(options->precision == FV_PRECISION_FP16 ? "1" : "0"));
    for (size_t i = 0; build->profile && i < G_N_ELEMENTS(profile_keys); i++)
        set(settings, profile_keys[i], shape_text(&build->profile[i]));
    g_autofree char *machine =
        g_strdup_printf("%s %s %d", options->gpu, runtime->version, tensorrt_version());
    g_autoptr(GString) facts = g_string_new(machine);
    g_string_append(facts, build->digest);
    for (size_t i = 0; i < settings->count; i++)
        g_string_append_printf(facts, " %s=%s", settings->keys[i], settings->values[i]);

    bool empty;
    set(settings, "trt_timing_cache_enable", g_strdup("1"));
    FV_TRY(
        set_folder(settings, "trt_timing_cache_path", options->cache, "timings", machine, &empty));
    set(settings, "trt_engine_cache_enable", g_strdup("1"));
    FV_TRY(set_folder(settings, "trt_engine_cache_path", options->cache, build->name, facts->str,
                      &empty));
    if (empty)
        fv_log_once(FV_LOG_INFO, "TensorRT builds an engine for %s once, which can take minutes",
                    build->name);
    return FV_OK;
}

fv_status ort_add_tensorrt(const struct ort_runtime *runtime, fv_queue *queue,
                           const struct ort_tensorrt_build *build, OrtSessionOptions *session)
{
    FV_TRY(require_built(runtime, TENSORRT_PROVIDER));
    ort_preload(runtime->path, FV_PROVIDER_TENSORRT);
    g_auto(settings_list) settings = {0};
    if (queue) {
        FV_TRY(set_build(&settings, runtime, build));
        set(&settings, "device_id", g_strdup_printf("%d", fv_queue_device(queue)));
    }

    const OrtApi *api = runtime->api;
    OrtTensorRTProviderOptionsV2 *provider;
    ORT_TRY(api->CreateTensorRTProviderOptions(&provider));
    OrtStatus *outcome = api->UpdateTensorRTProviderOptions(
        provider, settings.keys, (const char *const *)settings.values, settings.count);
    if (!outcome && queue)
        outcome = api->UpdateTensorRTProviderOptionsWithValue(provider, STREAM_OPTION,
                                                              fv_queue_cuda_stream(queue));
    if (!outcome)
        outcome = api->SessionOptionsAppendExecutionProvider_TensorRT_V2(session, provider);
    api->ReleaseTensorRTProviderOptions(provider);
    if (ort_check(outcome) != FV_OK)
        return fv_fail(FV_FAILED, "%s; " GET_TENSORRT, fv_error_message());
    return FV_OK;
}

fv_status ort_load_provider(const struct ort_runtime *runtime, fv_provider provider)
{
    g_autoptr(OrtSessionOptions) session = NULL;
    ORT_TRY(runtime->api->CreateSessionOptions(&session));
    return provider == FV_PROVIDER_TENSORRT ? ort_add_tensorrt(runtime, NULL, NULL, session)
                                            : ort_add_cuda(runtime, NULL, ORT_ANY_SHAPES, session);
}
