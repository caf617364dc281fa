/* ONNX Runtime as an engine. */
#include <fovea/plugin.h>

#include "engines/onnxruntime/denormals.h"
#include "engines/onnxruntime/gpu_check.h"
#include "engines/onnxruntime/gpu_instance.h"
#include "engines/onnxruntime/graph.h"
#include "engines/onnxruntime/model_cache.h"
#include "engines/onnxruntime/tensors.h"

struct model {
    const struct ort_runtime *runtime;
    OrtSession *session; /* on the CPU */
    fv_signature signature;
    struct gpu_model *gpu; /* in place of those two */
};

struct run {
    OrtRunOptions *options;
    GPtrArray *values;
};

static fv_status create_edited_session(struct model *model, GBytes *bytes, bool dynamic,
                                       const OrtSessionOptions *settings)
{
    g_autoptr(onnx_file) file = onnx_read(bytes);
    if (!file || (dynamic && !onnx_make_dynamic(file->model->graph)))
        return fv_fail(FV_FAILED, "it holds no graph with an input");
    g_autoptr(GBytes) edited = onnx_write(file->model);
    g_clear_pointer(&file, onnx_file_free);
    return ort_session_from_bytes(edited, settings, &model->session);
}

static fv_status create_session(struct model *model, const char *path,
                                const fv_engine_options *options, const OrtSessionOptions *settings)
{
    const struct ort_runtime *runtime = model->runtime;
    g_autoptr(GBytes) bytes = NULL;
    FV_TRY(onnx_map(path, &bytes));
    if ((model->session = ort_optimised_session(runtime, bytes, options, settings)))
        return FV_OK;
    if (options->dynamic_shapes)
        return create_edited_session(model, bytes, true, settings);
    g_clear_pointer(&bytes, g_bytes_unref);
    if (ort_check(runtime->api->CreateSession(runtime->environment, path, settings,
                                              &model->session)) == FV_OK)
        return FV_OK;
    FV_TRY(onnx_map(path, &bytes));
    g_autoptr(onnx_file) file = onnx_read_structure(bytes);
    return file && file->model->ir_version > ONNX_SAFE_IR_VERSION
               ? create_edited_session(model, bytes, false, settings)
               : FV_FAILED;
}

static fv_status load_for_cpu(struct model *model, const char *path,
                              const fv_engine_options *options)
{
    const OrtApi *api = model->runtime->api;
    g_autoptr(OrtSessionOptions) settings = NULL;
    FV_TRY(ort_settings_new(path, options->threads, &settings));
#ifdef __x86_64__
    /* Fused, x * sigmoid(x) makes each convolution's result leave the blocked layout and return. */
    ORT_TRY(api->AddSessionConfigEntry(settings, "optimization.disable_specified_optimizers",
                                       "QuickGeluFusion"));
    /* That is for its own threads. It would also leave this one so, which is the application's. */
    ORT_TRY(api->AddSessionConfigEntry(settings, "session.set_denormal_as_zero", "1"));
    G_GNUC_UNUSED g_auto(denormal_mode) mode = denormals_flush();
#endif
    if (create_session(model, path, options, settings) != FV_OK ||
        ort_read_signature(api, model->session, &model->signature) != FV_OK)
        return fv_fail(FV_FAILED, "cannot load %s as an ONNX model: %s", path, fv_error_message());
    return FV_OK;
}

static fv_status load(const char *path, const fv_engine_options *options, void **loaded,
                      fv_signature *signature)
{
    struct model *model = *loaded = g_new0(struct model, 1);
    FV_TRY(ort_open(&model->runtime));
    FV_TRY(options->device == FV_CPU ? load_for_cpu(model, path, options)
                                     : gpu_model_load(model->runtime, path, options, &model->gpu));
    *signature = model->gpu ? model->gpu->signature : model->signature;
    return FV_OK;
}

static void unload(void *loaded)
{
    struct model *model = loaded;
    g_clear_pointer(&model->session, ort_release_session);
    g_clear_pointer(&model->gpu, gpu_model_free);
    ort_clear_signature(&model->signature);
    g_free(model);
}

static fv_status begin(void *loaded, void **state)
{
    OrtRunOptions *options;
    ORT_TRY(((const struct model *)loaded)->runtime->api->CreateRunOptions(&options));
    *state = g_memdup2(&(struct run){options, ort_values_new()}, sizeof(struct run));
    return FV_OK;
}

static void end(void *loaded, void *state)
{
    struct run *run = state;
    g_ptr_array_unref(run->values);
    ((const struct model *)loaded)->runtime->api->ReleaseRunOptions(run->options);
    g_free(run);
}

static fv_status execute(void *loaded, void *state, const fv_tensor *inputs, fv_tensor *outputs)
{
    const struct model *model = loaded;
    const struct run *run = state;
    if (model->gpu)
        return fv_fail(FV_INVALID, "on a GPU, this engine runs only instances of a model");
    G_GNUC_UNUSED g_auto(denormal_mode) mode = denormals_flush();
    return ort_run(model->runtime, model->session, &model->signature, run->options, inputs, outputs,
                   run->values);
}

static void abort_run(void *loaded, void *state)
{
    const OrtApi *api = ((const struct model *)loaded)->runtime->api;
    api->ReleaseStatus(api->RunOptionsSetTerminate(((struct run *)state)->options));
}

static fv_status instantiate(void *loaded, fv_queue *queue, const fv_tensor *inputs,
                             void **instance)
{
    return gpu_instance_new(((struct model *)loaded)->gpu, queue, inputs,
                            (gpu_instance **)instance);
}

static fv_status run_instance(void *instance, void *state, const fv_tensor *inputs,
                              fv_tensor *outputs)
{
    return gpu_instance_run(instance, ((struct run *)state)->options, inputs, outputs);
}

static void close_instance(void *instance)
{
    gpu_instance_free(instance);
}

static fv_status probe(const fv_engine_options *options, char **detail)
{
    const struct ort_runtime *runtime;
    FV_TRY(ort_open(&runtime));
    if (options->device != FV_CPU)
        return ort_check_gpu(runtime, options, detail);
    *detail = g_strdup_printf("%s, %s", runtime->version, runtime->path);
    return FV_OK;
}

FV_ENGINE(.name = "onnxruntime", .title = "ONNX Runtime",
          .help = "ONNX Runtime, on the CPU or an NVIDIA GPU", .suffixes = FV_CHOICES(".onnx"),
          .uses_gpu = true, .probe = probe, .load = load, .unload = unload, .begin = begin,
          .run = execute, .abort = abort_run, .end = end, .read_metadata = onnx_read_metadata,
          .instantiate = instantiate, .run_instance = run_instance,
          .close_instance = close_instance);
