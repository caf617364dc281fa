#include "engines/onnxruntime/providers.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define CUDA_PROVIDER "CUDAExecutionProvider"
#define TENSORRT_PROVIDER "TensorrtExecutionProvider"
#define GET_GPU_RUNTIME                                                                            \
    "install a GPU build of ONNX Runtime with the libraries that it needs, and set "               \
    "FOVEA_ONNXRUNTIME to its libonnxruntime.so"

enum {
    MAX_SETTINGS = 12,
    USUAL_BATCH = 8,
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
        return fv_fail(FV_FAILED, "%s has no %s", runtime->path, name);
    return FV_OK;
}

/* Only TensorRT can run a float32 model in half precision. */
static bool asks_for_tensorrt(const fv_engine_options *options)
{
    return options->provider == FV_PROVIDER_TENSORRT ||
           (options->provider == FV_PROVIDER_AUTO && options->precision == FV_PRECISION_FP16);
}

bool ort_wants_tensorrt(const struct ort_runtime *runtime, const fv_engine_options *options)
{
    return options->device != FV_CPU && asks_for_tensorrt(options) &&
           is_built(runtime, TENSORRT_PROVIDER);
}

/* "name:8x3x416x416", or NULL if the input has other axes of any size than these three. */
static char *shape_text(const fv_tensor *input, int32_t batch, fv_rect size)
{
    const int32_t sides[] = {size.height, size.width};
    size_t sides_used = 0;
    g_autoptr(GString) text = g_string_new(input->name);
    for (int32_t axis = 0; axis < input->rank; axis++) {
        int64_t length = input->shape[axis];
        if (length < 0)
            length = axis == 0 ? batch : sides_used < 2 ? sides[sides_used++] : 0;
        if (length == 0)
            return NULL;
        g_string_append_printf(text, "%c%" G_GINT64_FORMAT, axis ? 'x' : ':', length);
    }
    return sides_used == 1 ? NULL : g_strdup(text->str);
}

/* Told all the shapes at the start, TensorRT builds once, and not again for each larger one. */
static void set_profile(struct settings *settings, const fv_engine_options *options,
                        const fv_signature *signature)
{
    if (signature->input_count != 1)
        return;
    const fv_tensor *input = &signature->inputs[0];
    g_autofree char *least = shape_text(input, 1, options->smallest);
    g_autofree char *most = shape_text(
        input, fv_signature_has_batch_axis(signature) ? FV_MAX_BATCH : 1, options->largest);
    if (!least || !most || strcmp(least, most) == 0)
        return;
    set(settings, "trt_profile_min_shapes", g_steal_pointer(&least));
    set(settings, "trt_profile_opt_shapes",
        shape_text(input, fv_signature_has_batch_axis(signature) ? USUAL_BATCH : 1,
                   options->largest));
    set(settings, "trt_profile_max_shapes", g_steal_pointer(&most));
}

static int32_t tensorrt_version(void)
{
    int32_t (*version)(void);
    return fv_load_symbol("libnvinfer.so.10", "getInferLibVersion", (void **)&version) == FV_OK
               ? version()
               : 0;
}

/* A folder for each model, kind of GPU, set of options and version of the libraries. */
static fv_status engine_cache(const struct ort_runtime *runtime, const char *path,
                              const fv_engine_options *options, const struct settings *settings,
                              char **folder)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) model = g_mapped_file_new(path, FALSE, &error);
    if (!model)
        return fv_fail(FV_FAILED, "%s", error->message);
    g_autoptr(GString) facts = g_string_new(NULL);
    g_string_printf(facts, "%s %s %d", options->gpu, runtime->version, tensorrt_version());
    for (size_t i = 0; i < settings->count; i++)
        g_string_append_printf(facts, " %s=%s", settings->keys[i], settings->values[i]);

    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)g_mapped_file_get_contents(model),
                      (gssize)g_mapped_file_get_length(model));
    g_checksum_update(checksum, (const guchar *)facts->str, (gssize)facts->len);
    g_autofree char *file = g_path_get_basename(path);
    g_autofree char *name = g_strdup_printf("%s-%.16s", file, g_checksum_get_string(checksum));
    /* The provider's options pass through text in which these two separate them. */
    *folder = g_build_filename(options->cache, g_strdelimit(name, ";=", '_'), NULL);
    if (g_file_test(*folder, G_FILE_TEST_IS_DIR))
        return FV_OK;
    if (g_mkdir_with_parents(*folder, 0777) != 0)
        return fv_fail(FV_FAILED, "cannot make the folder '%s': %s", *folder, g_strerror(errno));
    fv_log(FV_LOG_INFO, "TensorRT builds an engine for %s once, which can take minutes", file);
    return FV_OK;
}

static fv_status append_tensorrt(const struct ort_runtime *runtime, const struct settings *settings,
                                 OrtSessionOptions *session)
{
    FV_TRY(require_built(runtime, TENSORRT_PROVIDER));
    const OrtApi *api = runtime->api;
    OrtTensorRTProviderOptionsV2 *provider;
    ORT_TRY(api->CreateTensorRTProviderOptions(&provider));
    OrtStatus *outcome = api->UpdateTensorRTProviderOptions(
        provider, settings->keys, (const char *const *)settings->values, settings->count);
    if (!outcome)
        outcome = api->SessionOptionsAppendExecutionProvider_TensorRT_V2(session, provider);
    api->ReleaseTensorRTProviderOptions(provider);
    return ort_check(outcome);
}

static fv_status add_tensorrt(const struct ort_runtime *runtime, const char *path,
                              const fv_engine_options *options, const fv_signature *signature,
                              OrtSessionOptions *session)
{
    FV_TRY(require_built(runtime, TENSORRT_PROVIDER));
    g_auto(settings_list) settings = {0};
    set(&settings, "trt_fp16_enable",
        g_strdup(options->precision == FV_PRECISION_FP16 ? "1" : "0"));
    set_profile(&settings, options, signature);
    g_autofree char *cache = NULL;
    FV_TRY(engine_cache(runtime, path, options, &settings, &cache));
    set(&settings, "device_id", g_strdup_printf("%d", options->device));
    set(&settings, "trt_engine_cache_enable", g_strdup("1"));
    set(&settings, "trt_engine_cache_path", g_strdup(cache));

    const fv_status status = append_tensorrt(runtime, &settings, session);
    if (status != FV_OK)
        remove(cache); /* if it is empty, so that the next try is announced too */
    return status;
}

static fv_status add_cuda(const struct ort_runtime *runtime, int32_t device,
                          OrtSessionOptions *session)
{
    FV_TRY(require_built(runtime, CUDA_PROVIDER));
    g_autofree char *number = g_strdup_printf("%d", device);
    /* The default tries every algorithm anew for each size of batch, which stalls the streams. */
    const char *const keys[] = {"device_id", "cudnn_conv_algo_search"};
    const char *const values[] = {number, "HEURISTIC"};

    const OrtApi *api = runtime->api;
    OrtCUDAProviderOptionsV2 *provider;
    ORT_TRY(api->CreateCUDAProviderOptions(&provider));
    OrtStatus *outcome = api->UpdateCUDAProviderOptions(provider, keys, values, G_N_ELEMENTS(keys));
    if (!outcome)
        outcome = api->SessionOptionsAppendExecutionProvider_CUDA_V2(session, provider);
    api->ReleaseCUDAProviderOptions(provider);
    return ort_check(outcome);
}

fv_status ort_probe_provider(const struct ort_runtime *runtime, fv_provider provider)
{
    g_autoptr(OrtSessionOptions) session = NULL;
    ORT_TRY(runtime->api->CreateSessionOptions(&session));
    const struct settings first_gpu = {{"device_id"}, {"0"}, 1};
    const fv_status status = provider == FV_PROVIDER_CUDA
                                 ? add_cuda(runtime, 0, session)
                                 : append_tensorrt(runtime, &first_gpu, session);
    return status == FV_OK ? FV_OK : fv_fail(status, "%s; " GET_GPU_RUNTIME, fv_error_message());
}

fv_status ort_add_providers(const struct ort_runtime *runtime, const char *path,
                            const fv_engine_options *options, const fv_signature *signature,
                            OrtSessionOptions *session, bool *on_gpu)
{
    const bool named = options->provider != FV_PROVIDER_AUTO;
    g_autofree char *no_tensorrt = NULL;
    if (!asks_for_tensorrt(options))
        no_tensorrt = g_strdup("'provider: cuda' was asked for");
    else if (add_tensorrt(runtime, path, options, signature, session) != FV_OK)
        no_tensorrt = g_strdup(fv_error_message());
    if (no_tensorrt && options->provider == FV_PROVIDER_TENSORRT)
        return fv_fail(FV_FAILED, "%s; " GET_GPU_RUNTIME, no_tensorrt);

    /* After TensorRT too, for the layers that it does not take. */
    *on_gpu = add_cuda(runtime, options->device, session) == FV_OK;
    if (!*on_gpu && (named || !no_tensorrt))
        return fv_fail(FV_FAILED, "%s; " GET_GPU_RUNTIME, fv_error_message());
    if (!*on_gpu)
        fv_log_once(
            FV_LOG_WARNING,
            "models run on the CPU, and only preprocessing on the GPU: %s; " GET_GPU_RUNTIME,
            fv_error_message());
    else if (no_tensorrt && options->precision == FV_PRECISION_FP16)
        fv_log_once(FV_LOG_WARNING,
                    "models keep their own precision, since 'precision: fp16' needs TensorRT: %s",
                    no_tensorrt);
    return FV_OK;
}
