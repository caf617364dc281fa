#include "model/engine.h"

#include "data/gpu.h"
#include "data/tensor.h"
#include "model/any_size.h"
#include "model/card.h"
#include "model/prepared.h"
#include "model/providers.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ORT_TRY(call) FV_TRY(fv_runtime_check(call))

struct fv_engine {
    char *key;
    struct fv_engine_options options;
    int users; /* under `engines_lock` */
    GMutex loading;
    const struct fv_runtime *runtime;
    OrtSession *session;
    OrtMemoryInfo *gpu_memory; /* NULL on the CPU */
    struct fv_signature signature;
    bool unprofiled; /* TensorRT is not told the shapes at the start */
    char *load_error;
};

struct fv_run {
    const fv_engine *engine;
    OrtRunOptions *options;
    OrtValue **values;
    fv_tensor *outputs;
    GPtrArray *widened; /* the data of the outputs that came in half precision */
};

static const ONNXTensorElementDataType onnx_types[] = {
    [FV_FLOAT32] = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
    [FV_FLOAT16] = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16,
    [FV_UINT8] = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8,
    [FV_INT8] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8,
    [FV_INT32] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32,
    [FV_INT64] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
};

static GMutex engines_lock;
static GHashTable *engines;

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
    return fv_runtime_check(api->GetDimensions(info, tensor->shape, rank));
}

static fv_status read_declaration(const fv_engine *engine, bool input, size_t index,
                                  fv_tensor *tensor)
{
    const OrtApi *api = engine->runtime->api;
    OrtAllocator *allocator;
    char *name;
    ORT_TRY(api->GetAllocatorWithDefaultOptions(&allocator));
    ORT_TRY((input ? api->SessionGetInputName : api->SessionGetOutputName)(engine->session, index,
                                                                           allocator, &name));
    tensor->name = g_strdup(name);
    allocator->Free(allocator, name);

    OrtTypeInfo *type;
    const OrtTensorTypeAndShapeInfo *info = NULL;
    ORT_TRY((input ? api->SessionGetInputTypeInfo : api->SessionGetOutputTypeInfo)(engine->session,
                                                                                   index, &type));
    fv_status status = fv_runtime_check(api->CastTypeInfoToTensorInfo(type, &info));
    if (status == FV_OK)
        status = read_shape(api, info, tensor);
    api->ReleaseTypeInfo(type);
    return status;
}

static fv_status read_signature(fv_engine *engine)
{
    const OrtApi *api = engine->runtime->api;
    struct fv_signature *signature = &engine->signature;
    size_t inputs, outputs;
    ORT_TRY(api->SessionGetInputCount(engine->session, &inputs));
    ORT_TRY(api->SessionGetOutputCount(engine->session, &outputs));
    fv_tensor *tensors = g_new0(fv_tensor, inputs + outputs + 1);
    *signature = (struct fv_signature){tensors, tensors + inputs, inputs, outputs, true};
    for (size_t i = 0; i < inputs + outputs; i++) {
        FV_TRY(read_declaration(engine, i < inputs, i < inputs ? i : i - inputs, &tensors[i]));
        signature->batches &= tensors[i].rank > 0 && tensors[i].shape[0] < 0;
    }
    return FV_OK;
}

static fv_status create_session(fv_engine *engine, const char *path, OrtSessionOptions *options)
{
    const OrtApi *api = engine->runtime->api;
    OrtEnv *environment = engine->runtime->environment;
    g_autoptr(GError) error = NULL;
    struct stat about;
    if (stat(path, &about) == 0 && about.st_size > FV_MAX_MODEL_BYTES)
        return fv_fail(FV_FAILED, "it is past the limit of 2 GiB for one ONNX file");
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fv_fail(FV_FAILED, "%s", g_strerror(errno));
    /* Changes stay in memory. */
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, TRUE, &error);
    close(file);
    if (!mapped)
        return fv_fail(FV_FAILED, "%s", error->message);
    uint8_t *bytes = (uint8_t *)g_mapped_file_get_contents(mapped);
    const size_t size = g_mapped_file_get_length(mapped);
    if (size == 0)
        return fv_fail(FV_FAILED, "it is empty");
    if (engine->options.any_size && !fv_allow_any_size(bytes, size))
        return fv_fail(FV_FAILED, "it holds no graph with an input");
    if (engine->options.device == FV_CPU)
        engine->session =
            fv_prepared_session(engine->runtime, (struct fv_span){bytes, bytes + size}, options);
    if (engine->session)
        return FV_OK;
    return fv_runtime_check(
        engine->options.any_size
            ? api->CreateSessionFromArray(environment, bytes, size, options, &engine->session)
            : api->CreateSession(environment, path, options, &engine->session));
}

static fv_status open_session(fv_engine *engine, const char *path, OrtSessionOptions *options)
{
    fv_status status = create_session(engine, path, options);
    if (status == FV_OK && !engine->signature.inputs)
        status = read_signature(engine);
    if (status != FV_OK)
        return fv_fail(status, "cannot load %s as an ONNX model: %s", path, fv_error_message());
    return FV_OK;
}

static fv_status prepare_gpu(fv_engine *engine, const char *path, OrtSessionOptions *options)
{
    const OrtApi *api = engine->runtime->api;
    /* TensorRT must be told the input's name and shapes before there is a session to ask. */
    if (fv_wants_tensorrt(engine->runtime, &engine->options) && !engine->unprofiled) {
        ORT_TRY(api->SetSessionGraphOptimizationLevel(options, ORT_DISABLE_ALL));
        FV_TRY(open_session(engine, path, options));
        api->ReleaseSession(g_steal_pointer(&engine->session));
    }
    bool on_gpu = false;
    FV_TRY(fv_providers_add(engine->runtime, path, &engine->options,
                            engine->unprofiled ? &(struct fv_signature){0} : &engine->signature,
                            options, &on_gpu));
    if (on_gpu)
        ORT_TRY(api->CreateMemoryInfo("Cuda", OrtDeviceAllocator, engine->options.device,
                                      OrtMemTypeDefault, &engine->gpu_memory));
    return FV_OK;
}

static fv_status load_with(fv_engine *engine, const char *path, OrtSessionOptions *options)
{
    const OrtApi *api = engine->runtime->api;
    ORT_TRY(api->SetIntraOpNumThreads(options, engine->options.threads));
    if (engine->options.device != FV_CPU)
        FV_TRY(prepare_gpu(engine, path, options));
    ORT_TRY(api->SetSessionGraphOptimizationLevel(options, ORT_ENABLE_ALL));
#ifdef __x86_64__
    /* Fused, x * sigmoid(x) makes each convolution's result leave the blocked layout and return. */
    if (!engine->gpu_memory)
        ORT_TRY(api->AddSessionConfigEntry(options, "optimization.disable_specified_optimizers",
                                           "QuickGeluFusion"));
#endif
    return open_session(engine, path, options);
}

static fv_status load(fv_engine *engine, const char *path)
{
    FV_TRY(fv_runtime_open(&engine->runtime));
    OrtSessionOptions *options;
    ORT_TRY(engine->runtime->api->CreateSessionOptions(&options));
    const fv_status status = load_with(engine, path, options);
    engine->runtime->api->ReleaseSessionOptions(options);
    if (status == FV_OK || !engine->gpu_memory || engine->unprofiled ||
        !fv_wants_tensorrt(engine->runtime, &engine->options) ||
        !strstr(fv_error_message(), "profile"))
        return status;
    /* With a profile, the provider needs one for the inputs of each part that it cuts the model
     * into, and can't read a name with a colon, as TensorFlow's have. */
    fv_log(FV_LOG_WARNING,
           "TensorRT takes no range of shapes for %s, so it builds again as larger ones come",
           path);
    engine->runtime->api->ReleaseMemoryInfo(g_steal_pointer(&engine->gpu_memory));
    engine->unprofiled = true;
    return load(engine, path);
}

/* The same for every path to a file, and different once the file has been replaced. */
static char *identify(const char *path)
{
    struct stat file = {0};
    if (stat(path, &file) != 0)
        return g_strdup(path);
    return g_strdup_printf("%ju:%ju:%jd.%ld", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
                           (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

static fv_engine *share(const char *path, const struct fv_engine_options *options)
{
    g_autofree char *file = identify(path);
    g_autofree char *key = g_strdup_printf(
        "%s %d %d %d %d %d %dx%d %dx%d", file, options->threads, options->any_size, options->device,
        options->provider, options->precision, options->smallest.width, options->smallest.height,
        options->largest.width, options->largest.height);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&engines_lock);
    if (!engines)
        engines = g_hash_table_new(g_str_hash, g_str_equal);
    fv_engine *engine = g_hash_table_lookup(engines, key);
    if (!engine) {
        engine = g_new0(fv_engine, 1);
        engine->key = g_steal_pointer(&key);
        engine->options = *options;
        g_hash_table_insert(engines, engine->key, engine);
    }
    engine->users++;
    return engine;
}

fv_status fv_engine_acquire(const char *path, const struct fv_engine_options *options,
                            fv_engine **engine)
{
    fv_engine *shared = share(path, options);
    g_mutex_lock(&shared->loading);
    if (!shared->session && !shared->load_error) {
        fv_log(FV_LOG_DEBUG, "loading %s", path);
        if (load(shared, path) != FV_OK)
            shared->load_error = g_strdup(fv_error_message());
    }
    g_mutex_unlock(&shared->loading);
    if (!shared->load_error) {
        *engine = shared;
        return FV_OK;
    }
    const fv_status status = fv_fail(FV_FAILED, "%s", shared->load_error);
    fv_engine_release(shared);
    return status;
}

void fv_engine_release(fv_engine *engine)
{
    if (!engine)
        return;
    g_mutex_lock(&engines_lock);
    const bool last = --engine->users == 0;
    if (last)
        g_hash_table_remove(engines, engine->key);
    g_mutex_unlock(&engines_lock);
    if (!last)
        return;

    if (engine->session)
        engine->runtime->api->ReleaseSession(engine->session);
    if (engine->gpu_memory)
        engine->runtime->api->ReleaseMemoryInfo(engine->gpu_memory);
    for (fv_tensor *tensor = engine->signature.inputs; tensor && tensor->name; tensor++)
        g_free((char *)tensor->name);
    g_free(engine->signature.inputs);
    g_mutex_clear(&engine->loading);
    g_free(engine->load_error);
    g_free(engine->key);
    g_free(engine);
}

const struct fv_signature *fv_engine_signature(const fv_engine *engine)
{
    return &engine->signature;
}

int32_t fv_engine_device(const fv_engine *engine)
{
    return engine->gpu_memory ? engine->options.device : FV_CPU;
}

fv_status fv_run_new(fv_engine *engine, fv_run **run)
{
    OrtRunOptions *options;
    ORT_TRY(engine->runtime->api->CreateRunOptions(&options));
    const size_t count = engine->signature.output_count;
    *run = g_atomic_rc_box_new(fv_run);
    **run = (fv_run){engine, options, g_new0(OrtValue *, count), g_new0(fv_tensor, count),
                     g_ptr_array_new_with_free_func(g_free)};
    return FV_OK;
}

fv_run *fv_run_ref(fv_run *run)
{
    return g_atomic_rc_box_acquire(run);
}

static void release_values(const OrtApi *api, OrtValue **values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i])
            api->ReleaseValue(values[i]);
    }
    g_free(values);
}

static void clear_run(void *data)
{
    fv_run *run = data;
    const OrtApi *api = run->engine->runtime->api;
    release_values(api, run->values, run->engine->signature.output_count);
    api->ReleaseRunOptions(run->options);
    g_free(run->outputs);
    g_ptr_array_unref(run->widened);
}

void fv_run_unref(fv_run *run)
{
    if (run)
        g_atomic_rc_box_release_full(run, clear_run);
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

static fv_status execute(fv_run *run, const fv_tensor *inputs, const fv_tensor *on_gpu,
                         OrtValue **fed)
{
    const struct fv_runtime *runtime = run->engine->runtime;
    const struct fv_signature *signature = &run->engine->signature;
    g_autofree const char **names =
        g_new(const char *, signature->input_count + signature->output_count);
    const char **output_names = names + signature->input_count;
    for (size_t i = 0; i < signature->input_count; i++) {
        const fv_tensor *input = &inputs[i];
        names[i] = input->name;
        ORT_TRY(runtime->api->CreateTensorWithDataAsOrtValue(
            input == on_gpu ? run->engine->gpu_memory : runtime->host_memory, (void *)input->data,
            fv_tensor_bytes(input), input->shape, input->rank, onnx_types[input->dtype], &fed[i]));
    }
    for (size_t i = 0; i < signature->output_count; i++)
        output_names[i] = run->outputs[i].name = signature->outputs[i].name;
    ORT_TRY(runtime->api->Run(run->engine->session, run->options, names,
                              (const OrtValue *const *)fed, signature->input_count, output_names,
                              signature->output_count, run->values));
    for (size_t i = 0; i < signature->output_count; i++) {
        FV_TRY(read_output(runtime->api, run->values[i], &run->outputs[i]));
        if (run->outputs[i].dtype == FV_FLOAT16)
            g_ptr_array_add(run->widened, fv_tensor_widen(&run->outputs[i]));
    }
    return FV_OK;
}

fv_status fv_run_execute(fv_run *run, const fv_tensor *inputs, const fv_tensor *on_gpu,
                         const fv_tensor **outputs)
{
    const size_t count = run->engine->signature.input_count;
    OrtValue **fed = g_new0(OrtValue *, count);
    const fv_status status = execute(run, inputs, on_gpu, fed);
    release_values(run->engine->runtime->api, fed, count);
    *outputs = run->outputs;
    return status;
}

void fv_run_abort(fv_run *run)
{
    const OrtApi *api = run->engine->runtime->api;
    api->ReleaseStatus(api->RunOptionsSetTerminate(run->options));
}
