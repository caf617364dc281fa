#include "model/silu.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <string.h>

enum {
    API_VERSION = 20,
    LANES = 16,
    SHARE = 1 << 14, /* values that one of a model's threads takes at a time */
};

/* Both variants work out x / (1 + 2^t), where t = -x / ln 2 is split into a whole number and a
 * rest. The series is that of 2^rest, highest power first, and is good to a float's last bit. */
static const float series[] = {
    1.5403530e-4F, 1.3333558e-3F, 9.6181291e-3F, 5.5504109e-2F, 2.4022651e-1F, 6.9314718e-1F, 1};
static const float to_exponent = -1.44269504F;
static const float exponent_limit = 64; /* keeps the next layer clear of slow subnormal numbers */

typedef void (*variant)(const float *from, float *to, size_t count); /* a multiple of LANES */

__attribute__((target("avx512f"))) static void silu_avx512(const float *from, float *to,
                                                           size_t count)
{
    for (size_t i = 0; i < count; i += 16) {
        const __m512 x = _mm512_loadu_ps(from + i), limit = _mm512_set1_ps(exponent_limit);
        const __m512 t = _mm512_min_ps(_mm512_max_ps(x * to_exponent, -limit), limit);
        const __m512 whole = _mm512_roundscale_ps(t, _MM_FROUND_TO_NEAREST_INT);
        __m512 power = _mm512_set1_ps(series[0]);
#pragma GCC unroll 8
        for (size_t term = 1; term < G_N_ELEMENTS(series); term++)
            power = _mm512_fmadd_ps(power, t - whole, _mm512_set1_ps(series[term]));
        _mm512_storeu_ps(to + i, x / (_mm512_scalef_ps(power, whole) + 1.0F));
    }
}

__attribute__((target("avx2,fma"))) static void silu_avx2(const float *from, float *to,
                                                          size_t count)
{
    for (size_t i = 0; i < count; i += 8) {
        const __m256 x = _mm256_loadu_ps(from + i), limit = _mm256_set1_ps(exponent_limit);
        const __m256 t = _mm256_min_ps(_mm256_max_ps(x * to_exponent, -limit), limit);
        const __m256i whole = _mm256_cvtps_epi32(t);
        const __m256 rest = t - _mm256_cvtepi32_ps(whole);
        __m256 power = _mm256_set1_ps(series[0]);
#pragma GCC unroll 8
        for (size_t term = 1; term < G_N_ELEMENTS(series); term++)
            power = _mm256_fmadd_ps(power, rest, _mm256_set1_ps(series[term]));
        power = (__m256)_mm256_add_epi32((__m256i)power, _mm256_slli_epi32(whole, 23));
        _mm256_storeu_ps(to + i, x / (power + 1.0F));
    }
}

struct job {
    const float *from;
    float *to;
    size_t count;
};

static void do_share(void *data, size_t share)
{
    const struct job *job = data;
    const variant silu = __builtin_cpu_supports("avx512f") ? silu_avx512 : silu_avx2;
    const size_t begin = share * SHARE, count = MIN(SHARE, job->count - begin);
    const size_t left = count % LANES, end = begin + count - left;
    silu(job->from + begin, job->to + begin, count - left);
    if (left) {
        float last[LANES] = {0};
        memcpy(last, job->from + end, left * sizeof *last);
        silu(last, last, LANES);
        memcpy(job->to + end, last, left * sizeof *last);
    }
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

const char *fv_silu_instructions(void)
{
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return NULL;
    return __builtin_cpu_supports("avx512f") ? "avx512" : "avx2";
}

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

#else

const char *fv_silu_instructions(void)
{
    return NULL;
}

fv_status fv_silu_register(const struct fv_runtime *runtime G_GNUC_UNUSED,
                           OrtSessionOptions *options G_GNUC_UNUSED)
{
    return fv_fail(FV_FAILED, "there is no fused SiLU for this processor");
}

#endif
