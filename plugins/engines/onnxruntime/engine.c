/* ONNX Runtime as an engine. */
#include <fovea/plugin.h>

#include "engines/onnxruntime/graph.h"
#include "engines/onnxruntime/model_cache.h"
#include "engines/onnxruntime/providers.h"

#include <string.h>

struct model {
    const struct ort_runtime *runtime;
    OrtSession *session;
    OrtMemoryInfo *gpu_memory; /* NULL on the CPU */
    fv_tensor *tensors;        /* the signature's, and one with no name */
    fv_signature signature;
    bool unprofiled; /* TensorRT is not told the shapes at the start */
};

struct run {
    OrtRunOptions *options;
    OrtValue *values[]; /* the inputs, then the outputs */
};

static const ONNXTensorElementDataType onnx_types[] = {
    [FV_FLOAT32] = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
    [FV_FLOAT16] = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16,
    [FV_UINT8] = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8,
    [FV_INT8] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8,
    [FV_INT32] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32,
    [FV_INT64] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
};

static fv_status read_shape(const OrtApi *api, const OrtTensorTypeAndShapeInfo *info,
                            fv_tensor *tensor)
{
    ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
    size_t rank = 0, dtype = 0;
    if (info) {
        ORT_TRY(api->GetTensorElementType(info, &type));
        ORT_TRY(api->GetDimensionsCount(info, &rank));
    }
    if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL)
        type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8;
    while (dtype < G_N_ELEMENTS(onnx_types) && onnx_types[dtype] != type)
        dtype++;
    if (dtype == G_N_ELEMENTS(onnx_types) || rank > FV_MAX_RANK)
        return fv_fail(FV_FAILED,
                       "'%s' must be a tensor of float32, float16, uint8, int8, int32 or int64, "
                       "with at most %d dimensions",
                       tensor->name, FV_MAX_RANK);
    tensor->dtype = (fv_dtype)dtype;
    tensor->rank = (int32_t)rank;
    return ort_check(api->GetDimensions(info, tensor->shape, rank));
}

static fv_status read_declaration(const struct model *model, bool input, size_t index,
                                  fv_tensor *tensor)
{
    const OrtApi *api = model->runtime->api;
    OrtAllocator *allocator;
    char *name;
    ORT_TRY(api->GetAllocatorWithDefaultOptions(&allocator));
    ORT_TRY((input ? api->SessionGetInputName : api->SessionGetOutputName)(model->session, index,
                                                                           allocator, &name));
    tensor->name = g_strdup(name);
    allocator->Free(allocator, name);

    OrtTypeInfo *type;
    const OrtTensorTypeAndShapeInfo *info = NULL;
    ORT_TRY((input ? api->SessionGetInputTypeInfo : api->SessionGetOutputTypeInfo)(model->session,
                                                                                   index, &type));
    fv_status status = ort_check(api->CastTypeInfoToTensorInfo(type, &info));
    if (status == FV_OK)
        status = read_shape(api, info, tensor);
    api->ReleaseTypeInfo(type);
    return status;
}

static fv_status read_signature(struct model *model)
{
    const OrtApi *api = model->runtime->api;
    size_t inputs, outputs;
    ORT_TRY(api->SessionGetInputCount(model->session, &inputs));
    ORT_TRY(api->SessionGetOutputCount(model->session, &outputs));
    fv_tensor *tensors = model->tensors = g_new0(fv_tensor, inputs + outputs + 1);
    model->signature = (fv_signature){.inputs = tensors,
                                      .outputs = tensors + inputs,
                                      .input_count = inputs,
                                      .output_count = outputs};
    for (size_t i = 0; i < inputs + outputs; i++)
        FV_TRY(read_declaration(model, i < inputs, i < inputs ? i : i - inputs, &tensors[i]));
    return FV_OK;
}

static fv_status create_dynamic_session(struct model *model, const char *path, GBytes *bytes,
                                        OrtSessionOptions *settings)
{
    g_autoptr(onnx_file) file = onnx_read(bytes);
    if (!file || !onnx_make_dynamic(file->model->graph))
        return fv_fail(FV_FAILED, "it holds no graph with an input");
    g_autoptr(GBytes) edited = onnx_write(file->model);
    g_clear_pointer(&file, onnx_file_free);
    g_autofree char *folder = g_path_get_dirname(path);
    ORT_TRY(model->runtime->api->AddSessionConfigEntry(
        settings, "session.model_external_initializers_file_folder_path", folder));
    return ort_session_from_bytes(edited, settings, &model->session);
}

static fv_status create_session(struct model *model, const char *path,
                                const fv_engine_options *options, OrtSessionOptions *settings)
{
    const struct ort_runtime *runtime = model->runtime;
    g_autoptr(GBytes) bytes = NULL;
    FV_TRY(onnx_map(path, &bytes));
    if (options->device == FV_CPU)
        model->session = ort_optimised_session(runtime, bytes, options, settings);
    if (model->session)
        return FV_OK;
    if (options->dynamic_shapes)
        return create_dynamic_session(model, path, bytes, settings);
    g_clear_pointer(&bytes, g_bytes_unref);
    return ort_check(
        runtime->api->CreateSession(runtime->environment, path, settings, &model->session));
}

static fv_status open_session(struct model *model, const char *path,
                              const fv_engine_options *options, OrtSessionOptions *settings)
{
    fv_status status = create_session(model, path, options, settings);
    if (status == FV_OK && !model->tensors)
        status = read_signature(model);
    if (status != FV_OK)
        return fv_fail(status, "cannot load %s as an ONNX model: %s", path, fv_error_message());
    return FV_OK;
}

static fv_status prepare_gpu(struct model *model, const char *path,
                             const fv_engine_options *options, OrtSessionOptions *settings)
{
    const OrtApi *api = model->runtime->api;
    /* TensorRT must be told the input's name and shapes before there is a session to ask. */
    if (ort_wants_tensorrt(model->runtime, options) && !model->unprofiled) {
        ORT_TRY(api->SetSessionGraphOptimizationLevel(settings, ORT_DISABLE_ALL));
        FV_TRY(open_session(model, path, options, settings));
        api->ReleaseSession(g_steal_pointer(&model->session));
    }
    bool on_gpu = false;
    FV_TRY(ort_add_providers(model->runtime, path, options,
                             model->unprofiled ? &(fv_signature){0} : &model->signature, settings,
                             &on_gpu));
    if (on_gpu)
        ORT_TRY(api->CreateMemoryInfo("Cuda", OrtDeviceAllocator, options->device,
                                      OrtMemTypeDefault, &model->gpu_memory));
    return FV_OK;
}

static fv_status try_loading(struct model *model, const char *path,
                             const fv_engine_options *options)
{
    const OrtApi *api = model->runtime->api;
    g_autoptr(OrtSessionOptions) settings = NULL;
    ORT_TRY(api->CreateSessionOptions(&settings));
    ORT_TRY(api->SetIntraOpNumThreads(settings, options->threads));
    if (options->device != FV_CPU)
        FV_TRY(prepare_gpu(model, path, options, settings));
    ORT_TRY(api->SetSessionGraphOptimizationLevel(settings, ORT_ENABLE_ALL));
#ifdef __x86_64__
    /* Fused, x * sigmoid(x) makes each convolution's result leave the blocked layout and return. */
    if (!model->gpu_memory)
        ORT_TRY(api->AddSessionConfigEntry(settings, "optimization.disable_specified_optimizers",
                                           "QuickGeluFusion"));
#endif
    return open_session(model, path, options, settings);
}

static fv_status load(const char *path, const fv_engine_options *options, void **loaded,
                      fv_signature *signature)
{
    struct model *model = *loaded = g_new0(struct model, 1);
    FV_TRY(ort_open(&model->runtime));
    fv_status status = try_loading(model, path, options);
    /* With a profile, the provider needs one for the inputs of each part that it cuts the model
     * into, and can't read a name with a colon, as TensorFlow's have. */
    if (status != FV_OK && model->gpu_memory && ort_wants_tensorrt(model->runtime, options) &&
        strstr(fv_error_message(), "profile")) {
        fv_log(FV_LOG_WARNING,
               "TensorRT takes no range of shapes for %s, so it builds again as larger ones come",
               path);
        model->runtime->api->ReleaseMemoryInfo(g_steal_pointer(&model->gpu_memory));
        model->unprofiled = true;
        status = try_loading(model, path, options);
    }
    *signature = model->signature;
    signature->on_gpu = model->gpu_memory != NULL;
    return status;
}

static void unload(void *loaded)
{
    struct model *model = loaded;
    if (model->session)
        model->runtime->api->ReleaseSession(model->session);
    if (model->gpu_memory)
        model->runtime->api->ReleaseMemoryInfo(model->gpu_memory);
    for (fv_tensor *tensor = model->tensors; tensor && tensor->name; tensor++)
        g_free((char *)tensor->name);
    g_free(model->tensors);
    g_free(model);
}

static size_t count_tensors(const struct model *model)
{
    return model->signature.input_count + model->signature.output_count;
}

static fv_status begin(void *loaded, void **state)
{
    const struct model *model = loaded;
    OrtRunOptions *options;
    ORT_TRY(model->runtime->api->CreateRunOptions(&options));
    struct run *run = *state = g_malloc0(sizeof *run + count_tensors(model) * sizeof(OrtValue *));
    run->options = options;
    return FV_OK;
}

static void end(void *loaded, void *state)
{
    const struct model *model = loaded;
    struct run *run = state;
    for (size_t i = 0; i < count_tensors(model); i++) {
        if (run->values[i])
            model->runtime->api->ReleaseValue(run->values[i]);
    }
    model->runtime->api->ReleaseRunOptions(run->options);
    g_free(run);
}

static fv_status read_output(const OrtApi *api, OrtValue *value, fv_tensor *tensor)
{
    OrtTensorTypeAndShapeInfo *info;
    ORT_TRY(api->GetTensorMutableData(value, (void **)&tensor->data));
    ORT_TRY(api->GetTensorTypeAndShape(value, &info));
    const fv_status status = read_shape(api, info, tensor);
    api->ReleaseTensorTypeAndShapeInfo(info);
    return status;
}

static fv_status execute(void *loaded, void *state, const fv_tensor *inputs, fv_tensor *outputs)
{
    const struct model *model = loaded;
    struct run *run = state;
    const OrtApi *api = model->runtime->api;
    const size_t input_count = model->signature.input_count;
    const size_t output_count = model->signature.output_count;
    g_autofree const char **names = g_new(const char *, count_tensors(model));
    for (size_t i = 0; i < count_tensors(model); i++)
        names[i] = model->tensors[i].name;
    for (size_t i = 0; i < input_count; i++) {
        const fv_tensor *input = &inputs[i];
        /* Its providers work on a CUDA stream of their own. */
        FV_TRY(fv_queue_finish(input->queue));
        ORT_TRY(api->CreateTensorWithDataAsOrtValue(
            input->queue ? model->gpu_memory : model->runtime->host_memory, (void *)input->data,
            fv_tensor_bytes(input), input->shape, input->rank, onnx_types[input->dtype],
            &run->values[i]));
    }
    ORT_TRY(api->Run(model->session, run->options, names, (const OrtValue *const *)run->values,
                     input_count, names + input_count, output_count, run->values + input_count));
    for (size_t i = 0; i < output_count; i++)
        FV_TRY(read_output(api, run->values[input_count + i], &outputs[i]));
    return FV_OK;
}

static void abort_run(void *loaded, void *state)
{
    const OrtApi *api = ((const struct model *)loaded)->runtime->api;
    api->ReleaseStatus(api->RunOptionsSetTerminate(((struct run *)state)->options));
}

static fv_status probe(const fv_engine_options *options, char **detail)
{
    const struct ort_runtime *runtime;
    FV_TRY(ort_open(&runtime));
    if (options->device != FV_CPU)
        FV_TRY(ort_probe_provider(runtime, options->provider));
    *detail = options->device == FV_CPU ? g_strdup_printf("%s, %s", runtime->version, runtime->path)
                                        : g_strdup("ONNX Runtime's provider loads");
    return FV_OK;
}

FV_ENGINE(.name = "onnxruntime", .title = "ONNX Runtime",
          .help = "ONNX Runtime, on the CPU or an NVIDIA GPU", .suffixes = FV_CHOICES(".onnx"),
          .uses_gpu = true, .probe = probe, .load = load, .unload = unload, .begin = begin,
          .run = execute, .abort = abort_run, .end = end, .read_metadata = onnx_read_metadata);
