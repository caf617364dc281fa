#include "engines/onnxruntime/gpu_instance.h"

#include "engines/onnxruntime/onnx_file.h"
#include "engines/onnxruntime/providers.h"
#include "engines/onnxruntime/tensors.h"

struct gpu_instance {
    struct gpu_model *model;
    fv_queue *queue;
    enum gpu_route route;
    OrtSession *session;
    OrtIoBinding *binding;
    bool outputs_stay; /* their shapes are fixed, so each run writes where the first did */
    bool may_capture;  /* the session has CUDA graphs enabled */
    enum {
        NO_GRAPH,
        GRAPH_DUE,
        GRAPH_CAPTURED,
    } graph;
    bool has_run;
    gpu_instance *beyond_profile; /* for the shapes that TensorRT has not built for */
};

GRWLock gpu_capture_lock;

/* ONNX Runtime captures in a mode that makes CUDA calls fail on other threads meanwhile. Fovea's
 * threads are proof against that, but an application's are not, so the command asks for it. */
static bool wants_graph(const struct gpu_model *model, const fv_tensor *inputs)
{
    bool wanted = g_strcmp0(g_getenv("FOVEA_CUDA_GRAPHS"), "1") == 0 && !model->no_graphs &&
                  model->runtime->api_version >= ORT_PLACEMENT_API;
    for (size_t i = 0; i < model->signature.input_count; i++)
        wanted &= inputs[i].queue != NULL;
    return wanted;
}

static fv_status fix_shapes(const struct gpu_model *model, const fv_tensor *inputs,
                            OrtSessionOptions *settings)
{
    for (size_t i = 0; i < model->signature.input_count; i++) {
        const fv_tensor *declared = &model->signature.inputs[i];
        for (int32_t axis = 0; axis < declared->rank; axis++) {
            g_autofree char *name = gpu_model_axis_name(declared->name, axis);
            if (declared->shape[axis] < 0)
                ORT_TRY(model->runtime->api->AddFreeDimensionOverrideByName(settings, name,
                                                                            inputs[i].shape[axis]));
        }
    }
    return FV_OK;
}

static fv_status open_session(gpu_instance *self, const fv_tensor *inputs, enum ort_cuda_use use)
{
    const struct gpu_model *model = self->model;
    if (self->route == CUDA_IN_HALF && !model->half)
        return fv_fail(FV_FAILED, "it has no layers of float32 that can be converted");
    g_autoptr(OrtSessionOptions) settings = NULL;
    FV_TRY(ort_settings_new(model->path, model->options.threads, &settings));
    if (inputs)
        FV_TRY(fix_shapes(model, inputs, settings));
    if (self->route <= TENSORRT) {
        g_autofree char *digest = onnx_digest(model->bytes);
        const struct ort_tensorrt_build build = {&model->options, model->name, digest,
                                                 self->route == TENSORRT ? NULL : model->profile};
        FV_TRY(ort_add_tensorrt(model->runtime, self->queue, &build, settings));
    }
    FV_TRY(ort_add_cuda(model->runtime, self->queue, use, settings));
    g_autoptr(GRWLockReaderLocker) locker = g_rw_lock_reader_locker_new(&gpu_capture_lock);
    return ort_session_from_bytes(self->route == CUDA_IN_HALF ? model->half : model->bytes,
                                  settings, &self->session);
}

/* What fails is told once the next way has worked, since otherwise the fault is not that way's. */
static fv_status find_route(gpu_instance *self)
{
    static const char *const losses[] = {
        [TENSORRT_WITH_PROFILE] = "is built again by TensorRT as larger shapes come",
        [TENSORRT] = "runs without TensorRT",
        [CUDA_IN_HALF] = "keeps its own precision",
    };
    struct gpu_model *model = self->model;
    const enum gpu_route last = model->options.provider == FV_PROVIDER_TENSORRT ? TENSORRT : CUDA;
    g_autofree char *cause = NULL;
    if (self->route == CUDA_IN_HALF && model->options.precision != FV_PRECISION_FP16)
        self->route = CUDA;
    for (; open_session(self, NULL, ORT_ANY_SHAPES) != FV_OK; self->route++) {
        if (self->route == last)
            return FV_FAILED;
        g_free(cause);
        cause = g_strdup(fv_error_message());
    }
    if (cause)
        fv_log_once(FV_LOG_WARNING, "%s %s: %s", model->name, losses[self->route - 1], cause);
    model->route = self->route;
    model->settled = true;
    return FV_OK;
}

static bool has_fixed_outputs(const gpu_instance *self)
{
    g_auto(fv_signature) inferred = {0};
    bool fixed = ort_read_signature(self->model->runtime->api, self->session, &inferred) == FV_OK;
    for (size_t i = 0; fixed && i < inferred.output_count; i++) {
        const fv_tensor *output = &inferred.outputs[i];
        fixed = output->rank > 0; /* which is also how an unknown one is given */
        for (int32_t axis = 0; axis < output->rank; axis++)
            fixed &= output->shape[axis] >= 0;
    }
    return fixed;
}

/* The runtime refuses a graph only for CPU layers between GPU ones. Those at either end would be
 * left out of it, and each replay would give the first frame's answer. */
static bool begins_and_ends_on_gpu(const gpu_instance *self)
{
#if ORT_API_VERSION >= ORT_PLACEMENT_API
    const OrtApi *api = self->model->runtime->api;
    const size_t inputs = self->model->signature.input_count;
    const size_t outputs = self->model->signature.output_count;
    g_autofree const OrtMemoryInfo **places = g_new0(const OrtMemoryInfo *, inputs + outputs);
    bool all =
        ort_check(api->SessionGetMemoryInfoForInputs(self->session, places, inputs)) == FV_OK &&
        ort_check(api->SessionGetMemoryInfoForOutputs(self->session, places + inputs, outputs)) ==
            FV_OK;
    for (size_t i = 0; all && i < inputs + outputs; i++) {
        OrtMemoryInfoDeviceType type = OrtMemoryInfoDeviceType_CPU;
        if (places[i])
            api->MemoryInfoGetDeviceType(places[i], &type);
        all = type == OrtMemoryInfoDeviceType_GPU;
    }
    return all;
#else
    (void)self;
    return false;
#endif
}

static fv_status open_fixed(gpu_instance *self, const fv_tensor *inputs)
{
    struct gpu_model *model = self->model;
    if (wants_graph(model, inputs)) {
        self->may_capture = open_session(self, inputs, ORT_CUDA_GRAPH) == FV_OK;
        if (!self->may_capture) {
            fv_log(FV_LOG_DEBUG, "%s gets no CUDA graphs: %s", model->name, fv_error_message());
            model->no_graphs = true;
        }
    }
    if (!self->session)
        FV_TRY(open_session(self, inputs, ORT_FIXED_SHAPES));
    self->outputs_stay = has_fixed_outputs(self);
    if (self->may_capture && self->outputs_stay && begins_and_ends_on_gpu(self))
        self->graph = GRAPH_DUE;
    return FV_OK;
}

static fv_status create(struct gpu_model *model, fv_queue *queue, enum gpu_route route,
                        const fv_tensor *inputs, gpu_instance **instance)
{
    gpu_instance *self = g_new0(gpu_instance, 1);
    *self = (gpu_instance){.model = model, .queue = fv_queue_ref(queue), .route = route};
    if (route == CUDA_IN_HALF && !model->half && (inputs || model->settled))
        self->route = CUDA;
    fv_status status = inputs           ? open_fixed(self, inputs)
                       : model->settled ? open_session(self, NULL, ORT_ANY_SHAPES)
                                        : find_route(self);
    if (status == FV_OK)
        status = ort_check(model->runtime->api->CreateIoBinding(self->session, &self->binding));
    if (status == FV_OK)
        *instance = self;
    else
        gpu_instance_free(self);
    return status;
}

static bool is_in_profile(const struct gpu_model *model, const fv_tensor *input)
{
    bool within = true;
    for (int32_t axis = 0; axis < input->rank; axis++)
        within &= input->shape[axis] >= model->profile[0].shape[axis] &&
                  input->shape[axis] <= model->profile[2].shape[axis];
    return within;
}

fv_status gpu_instance_new(struct gpu_model *model, fv_queue *queue, const fv_tensor *inputs,
                           gpu_instance **instance)
{
    if (!inputs || model->route > TENSORRT)
        return create(model, queue, model->route, inputs, instance);
    /* One engine of TensorRT's serves all its shapes, and another would take minutes to build. */
    if (model->route == TENSORRT || is_in_profile(model, inputs))
        return FV_SKIP;
    return create(model, queue, CUDA_IN_HALF, inputs, instance);
}

void gpu_instance_free(gpu_instance *self)
{
    g_clear_pointer(&self->beyond_profile, gpu_instance_free);
    g_rw_lock_reader_lock(&gpu_capture_lock);
    if (self->binding)
        self->model->runtime->api->ReleaseIoBinding(self->binding);
    ort_release_session(self->session);
    g_rw_lock_reader_unlock(&gpu_capture_lock);
    fv_queue_unref(self->queue);
    g_free(self);
}

/* Any copy that an input needs goes on the session's stream, so nothing has to wait. */
static fv_status bind(const gpu_instance *self, const fv_tensor *inputs)
{
    const struct gpu_model *model = self->model;
    const OrtApi *api = model->runtime->api;
    const fv_signature *signature = &model->signature;
    for (size_t i = 0; i < signature->input_count; i++) {
        g_autoptr(OrtValue) value = NULL;
        if (inputs[i].queue != self->queue)
            FV_TRY(fv_queue_finish(inputs[i].queue));
        FV_TRY(ort_wrap(api, &inputs[i],
                        inputs[i].queue ? model->memory : model->runtime->host_memory, &value));
        ORT_TRY(api->BindInput(self->binding, signature->inputs[i].name, value));
    }
    for (size_t i = 0; i < signature->output_count && !(self->outputs_stay && self->has_run); i++)
        ORT_TRY(api->BindOutputToDevice(self->binding, signature->outputs[i].name, model->memory));
    return FV_OK;
}

/* The first run plans and allocates. The next that finds the lock free captures, and the rest
 * replay. The id -1 is the runtime's word for no graph. */
static fv_status launch(gpu_instance *self, OrtRunOptions *options)
{
    const OrtApi *api = self->model->runtime->api;
    const bool captures =
        self->graph == GRAPH_DUE && self->has_run && g_rw_lock_writer_trylock(&gpu_capture_lock);
    const bool builds = !self->has_run || self->route == TENSORRT;
    if (builds)
        g_rw_lock_reader_lock(&gpu_capture_lock);
    fv_status status = FV_OK;
    if (self->may_capture)
        status = ort_check(api->AddRunConfigEntry(
            options, "gpu_graph_id", captures || self->graph == GRAPH_CAPTURED ? "0" : "-1"));
    if (status == FV_OK)
        status = ort_check(api->RunWithBinding(self->session, options, self->binding));
    if (builds)
        g_rw_lock_reader_unlock(&gpu_capture_lock);
    if (captures) {
        g_rw_lock_writer_unlock(&gpu_capture_lock);
        self->graph = status == FV_OK ? GRAPH_CAPTURED : NO_GRAPH;
        if (status != FV_OK)
            self->model->no_graphs = true;
    }
    self->has_run |= status == FV_OK;
    return status;
}

/* The binding keeps their memory. */
static fv_status read_outputs(const gpu_instance *self, fv_tensor *outputs)
{
    const OrtApi *api = self->model->runtime->api;
    OrtAllocator *allocator;
    OrtValue **values;
    size_t count;
    ORT_TRY(api->GetAllocatorWithDefaultOptions(&allocator));
    ORT_TRY(api->GetBoundOutputValues(self->binding, allocator, &values, &count));
    fv_status status = FV_OK;
    for (size_t i = 0; i < count; i++) {
        if (status == FV_OK)
            status = ort_unwrap(api, values[i], &outputs[i]);
        outputs[i].queue = self->queue;
        ort_release_value(values[i]);
    }
    if (count)
        allocator->Free(allocator, values);
    return status;
}

fv_status gpu_instance_run(gpu_instance *self, OrtRunOptions *options, const fv_tensor *inputs,
                           fv_tensor *outputs)
{
    if (self->route == TENSORRT_WITH_PROFILE && !is_in_profile(self->model, inputs)) {
        if (!self->beyond_profile)
            FV_TRY(create(self->model, self->queue, CUDA_IN_HALF, NULL, &self->beyond_profile));
        self = self->beyond_profile;
    }
    FV_TRY(bind(self, inputs));
    FV_TRY(launch(self, options));
    return read_outputs(self, outputs);
}
