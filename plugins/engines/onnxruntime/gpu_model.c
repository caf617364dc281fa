#include "engines/onnxruntime/gpu_model.h"

#include "engines/onnxruntime/batch_axis.h"
#include "engines/onnxruntime/fusions.h"
#include "engines/onnxruntime/graph.h"
#include "engines/onnxruntime/half.h"
#include "engines/onnxruntime/providers.h"
#include "engines/onnxruntime/tensors.h"

#include <fovea/property.h>

#include <string.h>

enum {
    USUAL_BATCH = 8,
    MAX_PROFILE_BYTES = 256 << 20,
};

char *gpu_model_axis_name(const char *input, size_t axis)
{
    return g_strdup_printf("%s_%zu", input, axis);
}

/* TensorRT refuses an open axis that has no name, and an instance fixes each by its name. */
static void name_open_axes(onnx_file *file)
{
    const Onnx__GraphProto *graph = file->model->graph;
    for (size_t i = 0; i < graph->n_input; i++) {
        const Onnx__TensorShapeProto *shape = onnx_shape(graph->input[i]);
        for (size_t axis = 0; shape && graph->input[i]->name && axis < shape->n_dim; axis++) {
            Onnx__TensorShapeProto__Dimension *dimension = shape->dim[axis];
            if (dimension->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE &&
                dimension->dim_value >= 0)
                continue;
            g_autofree char *name = gpu_model_axis_name(graph->input[i]->name, axis);
            dimension->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
            dimension->dim_param = onnx_keep_text(file, "%s", name);
        }
    }
}

/* The GPU's providers have none of these, so each would take its data to the CPU and back. */
static fv_status refuse_cpu_operators(const Onnx__GraphProto *graph)
{
    for (size_t i = 0; i < graph->n_node; i++) {
        const Onnx__NodeProto *node = graph->node[i];
        const char *type = node->op_type ? node->op_type : "";
        if (g_str_has_prefix(type, "QLinear") ||
            g_strv_contains(FV_CHOICES("ConvInteger", "DynamicQuantizeLinear", "QGemm"), type))
            return fv_fail(FV_FAILED,
                           "its INT8 operators, such as %s, have no GPU kernels; use the model "
                           "that it was made from, with 'precision: fp16'",
                           type);
        if (g_strcmp0(node->domain, "com.microsoft.nchwc") == 0)
            return fv_fail(FV_FAILED, "its weights are laid out for a CPU, as by 'fovea convert "
                                      "--native'; use the model that it was made from");
    }
    return FV_OK;
}

/* Read by a session on the CPU, which also shows whether the batch axis changes any output. */
static fv_status declare(struct gpu_model *model, onnx_file *file)
{
    const struct ort_runtime *runtime = model->runtime;
    g_autoptr(OrtSessionOptions) settings = NULL;
    g_autoptr(OrtSession) session = NULL;
    g_autoptr(GBytes) bytes = onnx_write(file->model);
    FV_TRY(ort_settings_new(model->path, fv_thread_count(), &settings));
    ORT_TRY(runtime->api->SetSessionGraphOptimizationLevel(settings, ORT_ENABLE_BASIC));
    FV_TRY(ort_session_from_bytes(bytes, settings, &session));
    FV_TRY(ort_read_signature(runtime->api, session, &model->signature));
    model->signature.on_gpu = true;
    ort_add_batch_axis(
        &(struct ort_single){runtime, session, settings, bytes, &model->options, model->name}, file,
        &model->signature);
    return FV_OK;
}

/* False if the input has other open axes than a batch, and a height and width that are known. */
static bool close_axes(fv_tensor *input, int64_t batch, fv_rect size)
{
    const int32_t sides[] = {size.height, size.width};
    size_t sides_used = 0;
    for (int32_t axis = 0; axis < input->rank; axis++) {
        int64_t *length = &input->shape[axis];
        if (*length < 0)
            *length = axis == 0 ? batch : sides_used < 2 ? sides[sides_used++] : 0;
        if (*length == 0)
            return false;
    }
    return sides_used != 1;
}

/* Told all the shapes at the start, TensorRT builds once, and not again for each larger one. */
static bool make_profile(struct gpu_model *model)
{
    const fv_engine_options *options = &model->options;
    fv_tensor *profile = model->profile;
    if (model->signature.input_count != 1)
        return false;
    profile[0] = profile[1] = profile[2] = model->signature.inputs[0];
    fv_tensor largest = profile[0];
    if (!close_axes(&profile[0], 1, options->smallest) ||
        !close_axes(&largest, 1, options->largest))
        return false;
    const int64_t most = fv_signature_has_batch_axis(&model->signature)
                             ? CLAMP(MAX_PROFILE_BYTES / fv_tensor_bytes(&largest), 1, FV_MAX_BATCH)
                             : 1;
    close_axes(&profile[1], MIN(USUAL_BATCH, most), options->largest);
    close_axes(&profile[2], most, options->largest);
    return fv_tensor_bytes(&profile[0]) != fv_tensor_bytes(&profile[2]);
}

static fv_status prepare(struct gpu_model *model)
{
    const fv_engine_options *options = &model->options;
    g_autoptr(GBytes) mapped = NULL;
    FV_TRY(onnx_map(model->path, &mapped));
    g_autoptr(onnx_file) file = onnx_read(mapped);
    if (!file || (options->dynamic_shapes && !onnx_make_dynamic(file->model->graph)))
        return fv_fail(FV_FAILED, "%s holds no graph with an input", model->path);
    if (options->provider == FV_PROVIDER_AUTO)
        FV_TRY(refuse_cpu_operators(file->model->graph));
    onnx_fold_focus(file);
    if (declare(model, file) != FV_OK)
        return fv_fail(FV_FAILED, "cannot load %s as an ONNX model: %s", model->path,
                       fv_error_message());
    name_open_axes(file);
    /* An instance keeps its outputs in place only if their shapes follow from its inputs'. */
    onnx_forget_output_shapes(file->model->graph);
    model->bytes = onnx_write(file->model);
    if (options->precision != FV_PRECISION_FP16)
        return FV_OK;
    if (onnx_convert_to_half(file))
        model->half = onnx_write(file->model);
    return FV_OK;
}

fv_status gpu_model_load(const struct ort_runtime *runtime, const char *path,
                         const fv_engine_options *options, struct gpu_model **loaded)
{
    struct gpu_model *model = *loaded = g_new0(struct gpu_model, 1);
    model->runtime = runtime;
    model->path = g_strdup(path);
    model->name = g_path_get_basename(path);
    model->options = *options;
    model->options.cache = g_strdup(options->cache);
    model->options.gpu = g_strdup(options->gpu);

    /* After TensorRT too, for the layers that it does not take. */
    FV_TRY(ort_load_provider(runtime, FV_PROVIDER_CUDA));
    bool tensorrt = options->provider == FV_PROVIDER_TENSORRT;
    if (tensorrt)
        FV_TRY(ort_load_provider(runtime, FV_PROVIDER_TENSORRT));
    else if (options->provider == FV_PROVIDER_AUTO && options->precision == FV_PRECISION_FP16)
        tensorrt = ort_load_provider(runtime, FV_PROVIDER_TENSORRT) == FV_OK;
    FV_TRY(prepare(model));
    model->route = !tensorrt             ? CUDA_IN_HALF
                   : make_profile(model) ? TENSORRT_WITH_PROFILE
                                         : TENSORRT;
    return ort_check(runtime->api->CreateMemoryInfo("Cuda", OrtDeviceAllocator, options->device,
                                                    OrtMemTypeDefault, &model->memory));
}

void gpu_model_free(struct gpu_model *model)
{
    model->runtime->api->ReleaseMemoryInfo(model->memory);
    ort_clear_signature(&model->signature);
    g_bytes_unref(model->bytes);
    g_bytes_unref(model->half);
    g_free((char *)model->options.cache);
    g_free((char *)model->options.gpu);
    g_free(model->path);
    g_free(model->name);
    g_free(model);
}
