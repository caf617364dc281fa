/* OpenVINO as an engine, on the CPU. */
#include "engines/openvino/description.h"
#include "engines/openvino/library.h"

#include <glib.h>
#include <string.h>

enum {
    MAX_CHANNELS = 4,
};

struct model {
    ov_compiled_model_t *compiled;
    fv_tensor *tensors; /* the inputs, the outputs, and one with no name */
    ov_element_type_e *types;
    size_t input_count, output_count;
    GAsyncQueue *idle_requests;
    GMutex lock; /* for what its runs share with `abort` */
};

struct run {
    ov_infer_request_t *request; /* while it is under way */
    bool aborted;
    void *outputs[]; /* copies, so that the request is free for the next run */
};

static const ov_element_type_e element_types[] = {
    [FV_FLOAT32] = F32, [FV_FLOAT16] = F16, [FV_UINT8] = U8,
    [FV_INT8] = I8,     [FV_INT32] = I32,   [FV_INT64] = I64,
};

static fv_status read_port(const ov_output_const_port_t *port, size_t index, fv_tensor *tensor,
                           ov_element_type_e *type)
{
    /* A tensor of an IR file need not have a name. */
    char *name = NULL;
    const bool named = ov.port_get_any_name(port, &name) == OK;
    tensor->name = named ? g_strdup(name) : g_strdup_printf("tensor%zu", index);
    ov.free(name);

    ov_partial_shape_t shape;
    OV_TRY(ov.port_get_element_type(port, type));
    OV_TRY(ov.port_get_partial_shape(port, &shape));
    size_t dtype = 0;
    while (dtype < G_N_ELEMENTS(element_types) &&
           element_types[dtype] != (*type == BOOLEAN ? U8 : *type))
        dtype++;
    const int64_t rank = shape.rank.min == shape.rank.max ? MAX(shape.rank.max, 0) : 0;
    for (int64_t axis = 0; axis < MIN(rank, FV_MAX_RANK); axis++)
        tensor->shape[axis] =
            shape.dims[axis].min == shape.dims[axis].max ? shape.dims[axis].max : -1;
    ov.partial_shape_free(&shape);
    if (dtype == G_N_ELEMENTS(element_types) || rank > FV_MAX_RANK)
        return fv_fail(FV_FAILED,
                       "'%s' must be a tensor of float32, float16, uint8, int8, int32 or int64, "
                       "with at most %d dimensions",
                       tensor->name, FV_MAX_RANK);
    tensor->dtype = (fv_dtype)dtype;
    tensor->rank = (int32_t)rank;
    return FV_OK;
}

static fv_status read_signature(struct model *model, const ov_model_t *graph)
{
    OV_TRY(ov.model_inputs_size(graph, &model->input_count));
    OV_TRY(ov.model_outputs_size(graph, &model->output_count));
    const size_t inputs = model->input_count, count = inputs + model->output_count;
    model->tensors = g_new0(fv_tensor, count + 1);
    model->types = g_new0(ov_element_type_e, count);
    for (size_t i = 0; i < count; i++) {
        ov_output_const_port_t *port;
        OV_TRY(i < inputs ? ov.model_const_input_by_index(graph, i, &port)
                          : ov.model_const_output_by_index(graph, i - inputs, &port));
        const fv_status status = read_port(port, i, &model->tensors[i], &model->types[i]);
        ov.output_const_port_free(port);
        FV_TRY(status);
    }
    return FV_OK;
}

static fv_status make_dynamic(const ov_model_t *graph)
{
    ov_output_const_port_t *port;
    ov_partial_shape_t shape;
    OV_TRY(ov.model_const_input_by_index(graph, 0, &port));
    ov_status_e outcome = ov.port_get_partial_shape(port, &shape);
    ov.output_const_port_free(port);
    OV_TRY(outcome);
    for (int64_t axis = 1; shape.dims && axis < shape.rank.max; axis++) {
        if (shape.dims[axis].min > MAX_CHANNELS)
            shape.dims[axis] = (ov_dimension_t){-1, -1};
    }
    outcome = ov.model_reshape_by_port_indexes(graph, &(size_t){0}, &shape, 1);
    ov.partial_shape_free(&shape);
    return openvino_check(outcome);
}

static fv_status compile(struct model *model, const ov_model_t *graph,
                         const fv_engine_options *options)
{
    if (options->dynamic_shapes)
        FV_TRY(make_dynamic(graph));
    FV_TRY(read_signature(model, graph));
    /* A stream of OpenVINO's for each run that core starts at once; core's worker sleeps meanwhile.
     */
    const int32_t runs = MAX(1, fv_thread_count() / options->threads);
    g_autofree char *streams = g_strdup_printf("%d", runs);
    g_autofree char *threads = g_strdup_printf("%d", runs * options->threads);
    /* Left to itself, it computes in bf16 or fp16 on the processors that can. */
    return openvino_check(ov.core_compile_model(
        ov.core, graph, "CPU", 10, &model->compiled, "INFERENCE_PRECISION_HINT", "f32",
        "NUM_STREAMS", streams, "INFERENCE_NUM_THREADS", threads, "ENABLE_CPU_PINNING", "NO",
        "ENABLE_HYPER_THREADING", "YES"));
}

static char *weights_file(const char *path)
{
    const char *dot = strrchr(path, '.');
    if (!dot || g_ascii_strcasecmp(dot, ".xml") != 0)
        return NULL;
    g_autofree char *weights = g_strdup_printf("%.*s.bin", (int)(dot - path), path);
    return g_file_test(weights, G_FILE_TEST_EXISTS) ? g_steal_pointer(&weights) : NULL;
}

static fv_status load(const char *path, const fv_engine_options *options, void **loaded,
                      fv_signature *signature)
{
    FV_TRY(openvino_open());
    struct model *model = *loaded = g_new0(struct model, 1);
    model->idle_requests = g_async_queue_new_full((GDestroyNotify)ov.infer_request_free);
    ov_model_t *graph;
    fv_status status = openvino_check(ov.core_read_model(ov.core, path, NULL, &graph));
    if (status == FV_OK) {
        status = compile(model, graph, options);
        ov.model_free(graph);
    }
    g_autofree char *weights = weights_file(path);
    if (status != FV_OK)
        return fv_fail(
            status, "OpenVINO cannot load %s%s: %s", path,
            g_str_has_suffix(path, ".xml") && !weights ? ", which has no .bin file beside it" : "",
            fv_error_message());
    *signature = (fv_signature){.inputs = model->tensors,
                                .outputs = model->tensors + model->input_count,
                                .input_count = model->input_count,
                                .output_count = model->output_count};
    return FV_OK;
}

static void unload(void *loaded)
{
    struct model *model = loaded;
    g_async_queue_unref(model->idle_requests);
    if (model->compiled)
        ov.compiled_model_free(model->compiled);
    for (fv_tensor *tensor = model->tensors; tensor && tensor->name; tensor++)
        g_free((char *)tensor->name);
    g_free(model->tensors);
    g_free(model->types);
    g_mutex_clear(&model->lock);
    g_free(model);
}

static fv_status begin(void *loaded, void **state)
{
    *state =
        g_malloc0(sizeof(struct run) + ((struct model *)loaded)->output_count * sizeof(void *));
    return FV_OK;
}

static void end(void *loaded, void *state)
{
    struct run *run = state;
    for (size_t i = 0; i < ((struct model *)loaded)->output_count; i++)
        g_free(run->outputs[i]);
    g_free(run);
}

static fv_status set_input(ov_infer_request_t *request, size_t index, const fv_tensor *input,
                           ov_element_type_e type)
{
    ov_tensor_t *tensor;
    OV_TRY(ov.tensor_create_from_host_ptr(type, (ov_shape_t){input->rank, (int64_t *)input->shape},
                                          (void *)input->data, &tensor));
    const ov_status_e outcome = ov.infer_request_set_input_tensor_by_index(request, index, tensor);
    ov.tensor_free(tensor);
    return openvino_check(outcome);
}

static fv_status copy_output(const ov_tensor_t *tensor, fv_tensor *output, void **copy)
{
    void *data;
    ov_shape_t shape = {0};
    OV_TRY(ov.tensor_data(tensor, &data));
    OV_TRY(ov.tensor_get_shape(tensor, &shape));
    output->rank = (int32_t)shape.rank;
    for (int32_t axis = 0; axis < MIN(output->rank, FV_MAX_RANK); axis++)
        output->shape[axis] = shape.dims[axis];
    (void)!ov.shape_free(&shape);
    if (output->rank > FV_MAX_RANK)
        return fv_fail(FV_FAILED, "'%s' has more than %d dimensions", output->name, FV_MAX_RANK);
    output->data = *copy = g_memdup2(data, fv_tensor_bytes(output));
    return FV_OK;
}

static fv_status infer(struct model *model, struct run *run, ov_infer_request_t *request)
{
    g_mutex_lock(&model->lock);
    ov_status_e outcome = run->aborted ? INFER_CANCELLED : ov.infer_request_start_async(request);
    run->request = request;
    g_mutex_unlock(&model->lock);
    if (outcome == OK)
        outcome = ov.infer_request_wait(request);
    g_mutex_lock(&model->lock);
    run->request = NULL;
    g_mutex_unlock(&model->lock);
    return openvino_check(outcome);
}

static fv_status execute_on(struct model *model, struct run *run, ov_infer_request_t *request,
                            const fv_tensor *inputs, fv_tensor *outputs)
{
    for (size_t i = 0; i < model->input_count; i++)
        FV_TRY(set_input(request, i, &inputs[i], model->types[i]));
    FV_TRY(infer(model, run, request));
    for (size_t i = 0; i < model->output_count; i++) {
        ov_tensor_t *tensor;
        OV_TRY(ov.infer_request_get_output_tensor_by_index(request, i, &tensor));
        const fv_status status = copy_output(tensor, &outputs[i], &run->outputs[i]);
        ov.tensor_free(tensor);
        FV_TRY(status);
    }
    return FV_OK;
}

static fv_status execute(void *loaded, void *state, const fv_tensor *inputs, fv_tensor *outputs)
{
    struct model *model = loaded;
    ov_infer_request_t *request = g_async_queue_try_pop(model->idle_requests);
    if (!request)
        OV_TRY(ov.compiled_model_create_infer_request(model->compiled, &request));
    const fv_status status = execute_on(model, state, request, inputs, outputs);
    if (status == FV_OK)
        g_async_queue_push(model->idle_requests, request);
    else
        ov.infer_request_free(request);
    return status;
}

static void abort_run(void *loaded, void *state)
{
    struct run *run = state;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&((struct model *)loaded)->lock);
    run->aborted = true;
    if (run->request)
        (void)!ov.infer_request_cancel(run->request);
}

static fv_status probe(const fv_engine_options *options G_GNUC_UNUSED, char **detail)
{
    ov_version_t version;
    FV_TRY(openvino_open());
    OV_TRY(ov.get_openvino_version(&version));
    *detail = g_strdup_printf("%.*s, %s", (int)strcspn(version.buildNumber, "-"),
                              version.buildNumber, ov.path);
    ov.version_free(&version);
    return FV_OK;
}

OPENVINO_ENGINE(.probe = probe, .load = load, .unload = unload, .begin = begin, .run = execute,
                .abort = abort_run, .end = end, .weights_file = weights_file);
