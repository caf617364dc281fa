#include "engines/onnxruntime/conv_operator.h"

#include "engines/onnxruntime/conv.h"
#include "engines/onnxruntime/custom_operator.h"
#include "engines/onnxruntime/fusions.h"
#include "engines/onnxruntime/silu.h"

#include <string.h>

enum {
    WEIGHTS,
    BIAS,
    FIRST_PART,
};

struct variant {
    int64_t lanes;
    void (*convolve)(const struct conv *conv, ptrdiff_t share);
};

struct kernel {
    const OrtApi *api;
    struct variant variant;
    int64_t kind, stride, pad;
};

struct job {
    const struct kernel *kernel;
    struct conv conv;
};

struct input {
    int64_t shape[4];
    void *data;
};

static struct variant variant_here(void)
{
#ifdef __x86_64__
    if (g_strcmp0(silu_instructions(), "avx512") == 0)
        return (struct variant){16, conv_silu_avx512};
    if (silu_instructions())
        return (struct variant){8, conv_silu_avx2};
#endif
    return (struct variant){0};
}

static OrtStatus *read_input(const OrtApi *api, OrtKernelContext *context, size_t index,
                             struct input *input)
{
    const OrtValue *value;
    OrtTensorTypeAndShapeInfo *shape;
    size_t rank = 0;
    *input = (struct input){0};
    PASS_ON(api->KernelContext_GetInput(context, index, &value));
    PASS_ON(api->GetTensorMutableData((OrtValue *)value, &input->data));
    PASS_ON(api->GetTensorTypeAndShape(value, &shape));
    OrtStatus *failure = api->GetDimensionsCount(shape, &rank);
    if (!failure && rank == (index == BIAS ? 1 : G_N_ELEMENTS(input->shape)))
        failure = api->GetDimensions(shape, input->shape, rank);
    api->ReleaseTensorTypeAndShapeInfo(shape);
    return failure;
}

static bool shapes_fit(const struct kernel *kernel, const struct input *inputs, size_t count)
{
    const int64_t *weights = inputs[WEIGHTS].shape, *first = inputs[FIRST_PART].shape;
    const int64_t lanes = kernel->variant.lanes;
    bool fit = weights[0] > 0 && weights[0] % lanes == 0 && inputs[BIAS].shape[0] == weights[0] &&
               MIN(first[2], first[3]) > 0 &&
               MIN(first[2], first[3]) + 2 * kernel->pad >= weights[2];
    int64_t channels = 0;
    for (size_t i = FIRST_PART; i < count; i++) {
        const int64_t *part = inputs[i].shape;
        fit &= part[0] == first[0] && part[2] == first[2] && part[3] == first[3] &&
               (kernel->kind == CONV_STEM || part[1] % lanes == 0);
        channels += part[1];
    }
    return fit && channels == weights[kernel->kind == CONV_DEPTHWISE ? 0 : 1];
}

static void do_share(void *data, size_t share)
{
    const struct job *job = data;
    job->kernel->variant.convolve(&job->conv, (ptrdiff_t)share);
}

static OrtStatus *convolve_images(const struct kernel *kernel, OrtKernelContext *context,
                                  const struct input *inputs, size_t count)
{
    const OrtApi *api = kernel->api;
    const int64_t *weights = inputs[WEIGHTS].shape, *first = inputs[FIRST_PART].shape;
    const int64_t growth = 2 * kernel->pad - weights[2], lanes = kernel->variant.lanes;
    const int64_t shape[] = {first[0], weights[0], (first[2] + growth) / kernel->stride + 1,
                             (first[3] + growth) / kernel->stride + 1};
    OrtValue *output;
    void *results;
    PASS_ON(api->KernelContext_GetOutput(context, 0, shape, G_N_ELEMENTS(shape), &output));
    PASS_ON(api->GetTensorMutableData(output, &results));
    g_autofree const float **planes = g_new(const float *, MAX(weights[0], weights[1]));
    struct job job = {kernel,
                      {.kind = (enum conv_kind)kernel->kind,
                       .side = weights[2],
                       .stride = kernel->stride,
                       .pad = kernel->pad,
                       .weights = inputs[WEIGHTS].data,
                       .bias = inputs[BIAS].data,
                       .planes = planes,
                       .rows = first[2],
                       .columns = first[3],
                       .out_blocks = shape[1] / lanes,
                       .out_rows = shape[2],
                       .out_columns = shape[3]}};
    for (int64_t image = 0; image < shape[0]; image++) {
        job.conv.output = (float *)results + image * shape[1] * shape[2] * shape[3];
        job.conv.plane_count = 0;
        for (const struct input *part = inputs + FIRST_PART; part < inputs + count; part++) {
            for (int64_t channel = 0; channel < part->shape[1];
                 channel += kernel->kind == CONV_STEM ? 1 : lanes)
                planes[job.conv.plane_count++] =
                    (const float *)part->data +
                    (image * part->shape[1] + channel) * first[2] * first[3];
        }
        PASS_ON(api->KernelContext_ParallelFor(context, do_share, conv_share_count(&job.conv), 0,
                                               &job));
    }
    return NULL;
}

static OrtStatus *compute(void *data, OrtKernelContext *context)
{
    const struct kernel *kernel = data;
    size_t count;
    PASS_ON(kernel->api->KernelContext_GetInputCount(context, &count));
    g_autofree struct input *inputs = g_new0(struct input, MAX(count, FIRST_PART + 1));
    for (size_t i = 0; i < count; i++)
        PASS_ON(read_input(kernel->api, context, i, &inputs[i]));
    if (!shapes_fit(kernel, inputs, count))
        return kernel->api->CreateStatus(
            ORT_INVALID_ARGUMENT, "the shapes of a convolution's inputs do not fit each other");
    return convolve_images(kernel, context, inputs, count);
}

static OrtStatus *create(const OrtCustomOp *op G_GNUC_UNUSED, const OrtApi *api,
                         const OrtKernelInfo *info, void **kernel)
{
    struct kernel made = {api, variant_here(), 0, 0, 0};
    PASS_ON(api->KernelInfoGetAttribute_int64(info, "kind", &made.kind));
    PASS_ON(api->KernelInfoGetAttribute_int64(info, "stride", &made.stride));
    PASS_ON(api->KernelInfoGetAttribute_int64(info, "pad", &made.pad));
    *kernel = g_memdup2(&made, sizeof made);
    return NULL;
}

// clang-format off
ANSWER(name, const char *, CONV_SILU_NAME)
ANSWER(variadic, OrtCustomOpInputOutputCharacteristic, INPUT_OUTPUT_VARIADIC, size_t i G_GNUC_UNUSED)
ANSWER(least_inputs, int, FIRST_PART + 1)
ANSWER(yes, int, 1)
// clang-format on

void conv_describe_operator(OrtCustomOp *description)
{
    description->GetName = name;
    description->GetInputCharacteristic = variadic;
    description->GetVariadicInputMinArity = least_inputs;
    description->GetVariadicInputHomogeneity = yes;
    description->CreateKernelV2 = create;
    description->KernelComputeV2 = compute;
}

/* A model that only puts its input in the blocked layout. */
static GBytes *reordering_model(void)
{
    Onnx__TypeProto__Tensor tensor = ONNX__TYPE_PROTO__TENSOR__INIT;
    tensor.has_elem_type = true;
    tensor.elem_type = ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
    Onnx__TypeProto type = ONNX__TYPE_PROTO__INIT;
    type.value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    type.tensor_type = &tensor;
    Onnx__ValueInfoProto input = ONNX__VALUE_INFO_PROTO__INIT, output = input;
    input.name = "planar";
    output.name = "blocked";
    input.type = output.type = &type;
    Onnx__NodeProto node = ONNX__NODE_PROTO__INIT;
    node.domain = BLOCKED_DOMAIN;
    node.op_type = "ReorderInput";
    node.n_input = node.n_output = 1;
    node.input = &input.name;
    node.output = &output.name;
    Onnx__GraphProto graph = ONNX__GRAPH_PROTO__INIT;
    graph.name = "layout";
    graph.n_node = graph.n_input = graph.n_output = 1;
    graph.node = (Onnx__NodeProto *[]){&node};
    graph.input = (Onnx__ValueInfoProto *[]){&input};
    graph.output = (Onnx__ValueInfoProto *[]){&output};
    Onnx__OperatorSetIdProto operators = ONNX__OPERATOR_SET_ID_PROTO__INIT;
    operators.domain = BLOCKED_DOMAIN;
    operators.has_version = true;
    operators.version = 1;
    Onnx__ModelProto model = ONNX__MODEL_PROTO__INIT;
    model.has_ir_version = true;
    model.ir_version = ONNX__VERSION__IR_VERSION_2020_5_8;
    model.graph = &graph;
    model.n_opset_import = 1;
    model.opset_import = (Onnx__OperatorSetIdProto *[]){&operators};
    return onnx_write(&model);
}

/* The runtime does not say how large its blocks are, and that depends on how it was built. */
int64_t conv_lanes(const struct ort_runtime *runtime, const OrtSessionOptions *settings)
{
    enum {
        CHANNELS = 64,
        PIXELS = 2,
    };
    const OrtApi *api = runtime->api;
    float values[2][CHANNELS * PIXELS] = {{[1] = 1}}; /* the first channel's second pixel */
    g_autoptr(GBytes) model = reordering_model();
    OrtSession *session = NULL;
    OrtValue *tensors[2] = {0};
    fv_status status = ort_session_from_bytes(model, settings, &session);
    for (size_t i = 0; i < 2 && status == FV_OK; i++)
        status = ort_check(api->CreateTensorWithDataAsOrtValue(
            runtime->host_memory, values[i], sizeof values[i], (int64_t[]){1, CHANNELS, 1, PIXELS},
            4, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &tensors[i]));
    if (status == FV_OK)
        status = ort_check(api->Run(session, NULL, (const char *[]){"planar"},
                                    (const OrtValue *[]){tensors[0]}, 1,
                                    (const char *[]){"blocked"}, 1, &tensors[1]));
    api->ReleaseValue(tensors[0]);
    api->ReleaseValue(tensors[1]);
    api->ReleaseSession(session);
    const int64_t lanes = variant_here().lanes;
    return status == FV_OK && values[1][lanes] == 1 ? lanes : 0;
}
