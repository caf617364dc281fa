#include "model/silu_operator.h"

#include "model/silu.h"

enum {
    API_VERSION = 20,
    SHARE = 1 << 14, /* values that one of a model's threads takes at a time */
};

struct job {
    const float *from;
    float *to;
    size_t count;
};

static void do_share(void *data, size_t share)
{
    const struct job *job = data;
    const size_t begin = share * SHARE;
    fv_silu(job->from + begin, job->to + begin, MIN(SHARE, job->count - begin));
}

#define PASS_ON(call)                                                                              \
    do {                                                                                           \
        OrtStatus *outcome = (call);                                                               \
        if (outcome)                                                                               \
            return outcome;                                                                        \
    } while (0)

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
    return api->GetTensorMutableData(output, (void **)&job->to);
}

static OrtStatus *compute(void *kernel, OrtKernelContext *context)
{
    const OrtApi *api = kernel;
    const OrtValue *input;
    OrtTensorTypeAndShapeInfo *shape;
    struct job job = {0};
    PASS_ON(api->KernelContext_GetInput(context, 0, &input));
    PASS_ON(api->GetTensorMutableData((OrtValue *)input, (void **)&job.from));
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
    *kernel = (void *)api;
    return NULL;
}

static void destroy(void *kernel G_GNUC_UNUSED)
{
}

// clang-format off
#define ANSWER(name, type, value, ...)                                                             \
    static type name(const OrtCustomOp *op G_GNUC_UNUSED, ##__VA_ARGS__) { return value; }
ANSWER(name, const char *, FV_SILU_NAME)
ANSWER(any_cpu, const char *, NULL)
ANSWER(one, size_t, 1)
ANSWER(first_version, int, 1)
ANSWER(floats, ONNXTensorElementDataType, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, size_t i G_GNUC_UNUSED)
ANSWER(required, OrtCustomOpInputOutputCharacteristic, INPUT_OUTPUT_REQUIRED, size_t i G_GNUC_UNUSED)
ANSWER(usual_memory, OrtMemType, OrtMemTypeDefault, size_t i G_GNUC_UNUSED)
// clang-format on

static const OrtCustomOp description = {
    .version = API_VERSION,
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
    .KernelDestroy = destroy,
};

fv_status fv_silu_register(const struct fv_runtime *runtime, OrtSessionOptions *options)
{
    static GMutex lock;
    static OrtCustomOpDomain *domain; /* it has to outlive every session */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!domain) {
        FV_TRY(fv_runtime_check(runtime->api->CreateCustomOpDomain(FV_SILU_DOMAIN, &domain)));
        FV_TRY(fv_runtime_check(runtime->api->CustomOpDomain_Add(domain, &description)));
    }
    return fv_runtime_check(runtime->api->AddCustomOpDomain(options, domain));
}
