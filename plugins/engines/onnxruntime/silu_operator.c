#include "engines/onnxruntime/silu_operator.h"

#include "engines/onnxruntime/conv_operator.h"
#include "engines/onnxruntime/custom_operator.h"
#include "engines/onnxruntime/silu.h"

#include <math.h>
#include <string.h>

enum {
    LEVELS = 256,
    SHARE = 1 << 14, /* values that one of a model's threads takes at a time */
};

struct kernel {
    const OrtApi *api;
    bool quantised;
    uint8_t table[LEVELS];
};

struct job {
    const struct kernel *kernel;
    void *from, *to;
    size_t count;
};

static void do_share(void *data, size_t share)
{
    const struct job *job = data;
    const size_t begin = share * SHARE;
    const int32_t count = MIN(SHARE, job->count - begin);
    if (job->kernel->quantised)
        fv_look_up_bytes(job->kernel->table, (const uint8_t *)job->from + begin,
                         (uint8_t *)job->to + begin, count);
    else
        silu((const float *)job->from + begin, (float *)job->to + begin, count);
}

static OrtStatus *add_output(const OrtApi *api, OrtKernelContext *context,
                             const OrtTensorTypeAndShapeInfo *like, struct job *job)
{
    size_t rank;
    OrtValue *output;
    PASS_ON(api->GetDimensionsCount(like, &rank));
    int64_t *shape = g_newa(int64_t, rank + 1);
    PASS_ON(api->GetDimensions(like, shape, rank));
    PASS_ON(api->GetTensorShapeElementCount(like, &job->count));
    PASS_ON(api->KernelContext_GetOutput(context, 0, shape, rank, &output));
    return api->GetTensorMutableData(output, &job->to);
}

static OrtStatus *compute(void *kernel, OrtKernelContext *context)
{
    struct job job = {.kernel = kernel};
    const OrtApi *api = job.kernel->api;
    const OrtValue *input;
    OrtTensorTypeAndShapeInfo *shape;
    PASS_ON(api->KernelContext_GetInput(context, 0, &input));
    PASS_ON(api->GetTensorMutableData((OrtValue *)input, &job.from));
    PASS_ON(api->GetTensorTypeAndShape(input, &shape));
    OrtStatus *failure = add_output(api, context, shape, &job);
    api->ReleaseTensorTypeAndShapeInfo(shape);
    PASS_ON(failure);
    return api->KernelContext_ParallelFor(context, do_share, (job.count + SHARE - 1) / SHARE, 0,
                                          &job);
}

static OrtStatus *create(const OrtCustomOp *op G_GNUC_UNUSED, const OrtApi *api,
                         const OrtKernelInfo *info G_GNUC_UNUSED, void **kernel)
{
    *kernel = g_memdup2(&(struct kernel){.api = api}, sizeof(struct kernel));
    return NULL;
}

static OrtStatus *read_constant(const OrtApi *api, const OrtKernelInfo *info, size_t input,
                                void *number, size_t size)
{
    const OrtValue *value;
    OrtTensorTypeAndShapeInfo *shape;
    int constant;
    size_t count = 0;
    void *data;
    PASS_ON(api->KernelInfoGetConstantInput_tensor(info, input, &constant, &value));
    if (constant) {
        PASS_ON(api->GetTensorTypeAndShape(value, &shape));
        OrtStatus *failure = api->GetTensorShapeElementCount(shape, &count);
        api->ReleaseTensorTypeAndShapeInfo(shape);
        PASS_ON(failure);
    }
    if (count != 1)
        return api->CreateStatus(ORT_INVALID_GRAPH,
                                 "a scale or a zero point is no constant number");
    PASS_ON(api->GetTensorMutableData((OrtValue *)value, &data));
    memcpy(number, data, size);
    return NULL;
}

struct coding {
    float scale;
    uint8_t zero;
};

static uint8_t encode(struct coding coding, float value)
{
    return (uint8_t)fminf(fmaxf(rintf(value / coding.scale) + coding.zero, 0), UINT8_MAX);
}

static float decode(struct coding coding, int32_t level)
{
    return coding.scale * (float)(level - coding.zero);
}

/* The sigmoid is rounded on the way, as it is between the two operators that this replaces. */
static OrtStatus *create_quantised(const OrtCustomOp *op G_GNUC_UNUSED, const OrtApi *api,
                                   const OrtKernelInfo *info, void **kernel)
{
    struct coding codings[3] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(codings); i++) {
        PASS_ON(read_constant(api, info, 1 + 2 * i, &codings[i].scale, sizeof(float)));
        PASS_ON(read_constant(api, info, 2 + 2 * i, &codings[i].zero, sizeof(uint8_t)));
    }
    struct kernel made = {.api = api, .quantised = true};
    for (int32_t level = 0; level < LEVELS; level++) {
        const float x = decode(codings[0], level);
        const float gate = decode(codings[1], encode(codings[1], 1 / (1 + expf(-x))));
        made.table[level] = encode(codings[2], x * gate);
    }
    *kernel = g_memdup2(&made, sizeof made);
    return NULL;
}

// clang-format off
ANSWER(name, const char *, SILU_NAME)
ANSWER(quantised_name, const char *, QUANTISED_SILU_NAME)
ANSWER(any_cpu, const char *, NULL)
ANSWER(one, size_t, 1)
ANSWER(seven, size_t, 7)
ANSWER(first_version, int, 1)
ANSWER(floats, ONNXTensorElementDataType, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, size_t i G_GNUC_UNUSED)
ANSWER(bytes_and_scales, ONNXTensorElementDataType, i % 2 ? ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT : ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8, size_t i)
ANSWER(required, OrtCustomOpInputOutputCharacteristic, INPUT_OUTPUT_REQUIRED, size_t i G_GNUC_UNUSED)
ANSWER(usual_memory, OrtMemType, OrtMemTypeDefault, size_t i G_GNUC_UNUSED)
// clang-format on

static const OrtCustomOp description = {
    .version = ORT_USED_API,
    .GetName = name,
    .GetExecutionProviderType = any_cpu,
    .GetInputTypeCount = one,
    .GetOutputTypeCount = one,
    .GetInputType = floats,
    .GetOutputType = floats,
    .GetInputCharacteristic = required,
    .GetOutputCharacteristic = required,
    .GetInputMemoryType = usual_memory,
    .GetStartVersion = first_version,
    .GetEndVersion = first_version,
    .CreateKernelV2 = create,
    .KernelComputeV2 = compute,
    .KernelDestroy = g_free,
};

fv_status silu_register(const struct ort_runtime *runtime, OrtSessionOptions *options)
{
    static GMutex lock;
    static OrtCustomOp quantised, convolving;
    static OrtCustomOpDomain *domain; /* it has to outlive every session */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!domain) {
        ORT_TRY(runtime->api->CreateCustomOpDomain(SILU_DOMAIN, &domain));
        ORT_TRY(runtime->api->CustomOpDomain_Add(domain, &description));
        quantised = description;
        quantised.GetName = quantised_name;
        quantised.GetInputTypeCount = seven;
        quantised.GetInputType = quantised.GetOutputType = bytes_and_scales;
        quantised.CreateKernelV2 = create_quantised;
        ORT_TRY(runtime->api->CustomOpDomain_Add(domain, &quantised));
        convolving = description;
        conv_describe_operator(&convolving);
        ORT_TRY(runtime->api->CustomOpDomain_Add(domain, &convolving));
    }
    return ort_check(runtime->api->AddCustomOpDomain(options, domain));
}
