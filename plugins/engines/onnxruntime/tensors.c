#include "engines/onnxruntime/tensors.h"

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

static fv_status read_declaration(const OrtApi *api, const OrtSession *session, bool input,
                                  size_t index, fv_tensor *tensor)
{
    OrtAllocator *allocator;
    char *name;
    ORT_TRY(api->GetAllocatorWithDefaultOptions(&allocator));
    ORT_TRY((input ? api->SessionGetInputName : api->SessionGetOutputName)(session, index,
                                                                           allocator, &name));
    tensor->name = g_strdup(name);
    allocator->Free(allocator, name);

    OrtTypeInfo *type;
    const OrtTensorTypeAndShapeInfo *info = NULL;
    ORT_TRY((input ? api->SessionGetInputTypeInfo : api->SessionGetOutputTypeInfo)(session, index,
                                                                                   &type));
    fv_status status = ort_check(api->CastTypeInfoToTensorInfo(type, &info));
    if (status == FV_OK)
        status = read_shape(api, info, tensor);
    api->ReleaseTypeInfo(type);
    return status;
}

fv_status ort_read_signature(const OrtApi *api, const OrtSession *session, fv_signature *signature)
{
    size_t inputs, outputs;
    ORT_TRY(api->SessionGetInputCount(session, &inputs));
    ORT_TRY(api->SessionGetOutputCount(session, &outputs));
    fv_tensor *tensors = g_new0(fv_tensor, inputs + outputs + 1);
    *signature = (fv_signature){.inputs = tensors,
                                .outputs = tensors + inputs,
                                .input_count = inputs,
                                .output_count = outputs};
    for (size_t i = 0; i < inputs + outputs; i++)
        FV_TRY(
            read_declaration(api, session, i < inputs, i < inputs ? i : i - inputs, &tensors[i]));
    return FV_OK;
}

void ort_clear_signature(fv_signature *signature)
{
    for (const fv_tensor *tensor = signature->inputs; tensor && tensor->name; tensor++)
        g_free((char *)tensor->name);
    g_free((fv_tensor *)signature->inputs);
    *signature = (fv_signature){0};
}

fv_status ort_wrap(const OrtApi *api, const fv_tensor *tensor, const OrtMemoryInfo *memory,
                   OrtValue **value)
{
    return ort_check(api->CreateTensorWithDataAsOrtValue(
        memory, (void *)tensor->data, fv_tensor_bytes(tensor), tensor->shape, tensor->rank,
        onnx_types[tensor->dtype], value));
}

fv_status ort_unwrap(const OrtApi *api, OrtValue *value, fv_tensor *tensor)
{
    OrtTensorTypeAndShapeInfo *info;
    ORT_TRY(api->GetTensorMutableData(value, (void **)&tensor->data));
    ORT_TRY(api->GetTensorTypeAndShape(value, &info));
    const fv_status status = read_shape(api, info, tensor);
    api->ReleaseTensorTypeAndShapeInfo(info);
    return status;
}

GPtrArray *ort_values_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)ort_release_value);
}

fv_status ort_run(const struct ort_runtime *runtime, OrtSession *session,
                  const fv_signature *signature, const OrtRunOptions *options,
                  const fv_tensor *inputs, fv_tensor *outputs, GPtrArray *values)
{
    const OrtApi *api = runtime->api;
    const size_t input_count = signature->input_count, output_count = signature->output_count;
    const guint first = values->len;
    g_ptr_array_set_size(values, (gint)(first + input_count + output_count));
    OrtValue **own = (OrtValue **)values->pdata + first;
    g_autofree const char **names = g_new(const char *, input_count + output_count);
    for (size_t i = 0; i < input_count + output_count; i++)
        names[i] = signature->inputs[i].name;
    for (size_t i = 0; i < input_count; i++)
        FV_TRY(ort_wrap(api, &inputs[i], runtime->host_memory, &own[i]));
    ORT_TRY(api->Run(session, options, names, (const OrtValue *const *)own, input_count,
                     names + input_count, output_count, own + input_count));
    for (size_t i = 0; i < output_count; i++)
        FV_TRY(ort_unwrap(api, own[input_count + i], &outputs[i]));
    return FV_OK;
}
