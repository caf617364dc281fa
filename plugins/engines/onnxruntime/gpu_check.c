#include "engines/onnxruntime/gpu_check.h"

#include "engines/onnxruntime/gpu_instance.h"
#include "engines/onnxruntime/onnx_file.h"
#include "engines/onnxruntime/providers.h"
#include "engines/onnxruntime/tensors.h"

#include <math.h>

enum {
    CHANNELS = 8,
    FILTERS = 8,
    KERNEL = 3,
    SIDE = 18,
    OUT_SIDE = SIDE - KERNEL + 1,
    WEIGHTS = CHANNELS * KERNEL * KERNEL, /* of a filter */
};

/* Small whole numbers, which TF32 holds exactly. */
struct sample {
    float image[CHANNELS][SIDE][SIDE];
    float weights[FILTERS][WEIGHTS];
};

static void fill(float *numbers, size_t count, GRand *random)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = (float)g_rand_int_range(random, -4, 5);
}

/* cuDNN does the Conv, and a kernel of the runtime's own the Abs. */
static GBytes *make_model(const struct sample *sample)
{
    Onnx__TensorProto weights = ONNX__TENSOR_PROTO__INIT;
    weights.name = "weights";
    weights.has_data_type = weights.has_raw_data = true;
    weights.data_type = ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
    weights.n_dims = 4;
    weights.dims = (int64_t[]){FILTERS, CHANNELS, KERNEL, KERNEL};
    weights.raw_data = (ProtobufCBinaryData){sizeof sample->weights, (uint8_t *)sample->weights};

    Onnx__NodeProto conv = ONNX__NODE_PROTO__INIT, absolute = ONNX__NODE_PROTO__INIT;
    conv.op_type = "Conv";
    conv.n_input = 2;
    conv.input = (char *[]){"image", "weights"};
    conv.n_output = absolute.n_input = absolute.n_output = 1;
    conv.output = absolute.input = (char *[]){"sums"};
    absolute.op_type = "Abs";
    absolute.output = (char *[]){"sizes"};

    Onnx__TypeProto__Tensor floats = ONNX__TYPE_PROTO__TENSOR__INIT;
    floats.has_elem_type = true;
    floats.elem_type = ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
    Onnx__TypeProto type = ONNX__TYPE_PROTO__INIT;
    type.value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    type.tensor_type = &floats;
    Onnx__ValueInfoProto input = ONNX__VALUE_INFO_PROTO__INIT;
    input.name = "image";
    input.type = &type;
    Onnx__ValueInfoProto output = input;
    output.name = "sizes";

    Onnx__GraphProto graph = ONNX__GRAPH_PROTO__INIT;
    graph.name = "check";
    graph.n_node = 2;
    graph.node = (Onnx__NodeProto *[]){&conv, &absolute};
    graph.n_initializer = graph.n_input = graph.n_output = 1;
    graph.initializer = (Onnx__TensorProto *[]){&weights};
    graph.input = (Onnx__ValueInfoProto *[]){&input};
    graph.output = (Onnx__ValueInfoProto *[]){&output};

    Onnx__OperatorSetIdProto operators = ONNX__OPERATOR_SET_ID_PROTO__INIT;
    operators.has_version = true;
    operators.version = 13;
    Onnx__ModelProto model = ONNX__MODEL_PROTO__INIT;
    model.has_ir_version = true;
    model.ir_version = 7;
    model.n_opset_import = 1;
    model.opset_import = (Onnx__OperatorSetIdProto *[]){&operators};
    model.graph = &graph;
    return onnx_write(&model);
}

static fv_status compare(const struct sample *sample, const float *given)
{
    for (int i = 0; i < FILTERS * OUT_SIDE * OUT_SIDE; i++) {
        const int x = i % OUT_SIDE, y = i / OUT_SIDE % OUT_SIDE, filter = i / OUT_SIDE / OUT_SIDE;
        float sum = 0;
        for (int j = 0; j < WEIGHTS; j++)
            sum += sample->weights[filter][j] *
                   sample->image[j / KERNEL / KERNEL][y + j / KERNEL % KERNEL][x + j % KERNEL];
        /* Winograd's and the FFT's algorithms are not exact. */
        if (!(fabsf(given[i] - fabsf(sum)) < 0.25f))
            return fv_fail(FV_FAILED, "it gave %g for %g", given[i], fabsf(sum));
    }
    return FV_OK;
}

/* Runs it twice, and gives the milliseconds of each. */
static fv_status convolve(const struct ort_runtime *runtime, fv_queue *queue, double times[2])
{
    g_autofree struct sample *sample = g_new(struct sample, 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    fill((float *)sample, sizeof *sample / sizeof(float), random);
    g_autoptr(GBytes) model = make_model(sample);

    int64_t start = g_get_monotonic_time();
    g_autoptr(GRWLockReaderLocker) locker = g_rw_lock_reader_locker_new(&gpu_capture_lock);
    g_autoptr(OrtSessionOptions) settings = NULL;
    g_autoptr(OrtSession) session = NULL;
    g_auto(fv_signature) signature = {0};
    g_autoptr(GPtrArray) values = ort_values_new();
    FV_TRY(ort_settings_new(".", 1, &settings));
    ORT_TRY(runtime->api->AddSessionConfigEntry(settings, "session.disable_cpu_ep_fallback", "1"));
    FV_TRY(ort_add_cuda(runtime, queue, ORT_ANY_SHAPES, settings));
    FV_TRY(ort_session_from_bytes(model, settings, &session));
    FV_TRY(ort_read_signature(runtime->api, session, &signature));
    const fv_tensor image = {.rank = 4, .shape = {1, CHANNELS, SIDE, SIDE}, .data = sample->image};
    for (int i = 0; i < 2; i++, start = g_get_monotonic_time()) {
        fv_tensor output = signature.outputs[0];
        FV_TRY(ort_run(runtime, session, &signature, NULL, &image, &output, values));
        times[i] = (double)(g_get_monotonic_time() - start) / 1e3;
        FV_TRY(compare(sample, output.data));
    }
    return FV_OK;
}

static fv_status find_cudnn(char **detail)
{
    size_t (*version)(void);
    if (fv_load_symbol("libcudnn.so.9", "cudnnGetVersion", (void **)&version) != FV_OK)
        return fv_fail(FV_FAILED, "cuDNN 9 does not load: %s; " ORT_GET_GPU_RUNTIME,
                       fv_error_message());
    *detail = g_strdup("ONNX Runtime's provider and cuDNN load");
    return FV_OK;
}

fv_status ort_check_gpu(const struct ort_runtime *runtime, const fv_engine_options *options,
                        char **detail)
{
    FV_TRY(ort_load_provider(runtime, options->provider));
    if (options->provider == FV_PROVIDER_TENSORRT) {
        *detail = g_strdup("ONNX Runtime's provider loads");
        return FV_OK;
    }
    if (!options->gpu)
        return find_cudnn(detail);
    fv_queue *queue;
    double times[2];
    FV_TRY(fv_queue_new(options->device, &queue));
    const fv_status status = convolve(runtime, queue, times);
    fv_queue_unref(queue);
    if (status != FV_OK)
        return fv_fail(status,
                       "a small convolution failed: %s; it needs cuDNN 9, and an ONNX Runtime with "
                       "code for this card, which FOVEA_ONNXRUNTIME can name",
                       fv_error_message());
    *detail = g_strdup_printf("a convolution on cuda:%d is right: %.0f ms at first, then %.2f ms",
                              options->device, times[0], times[1]);
    return FV_OK;
}
