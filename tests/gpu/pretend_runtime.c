/* The real ONNX Runtime, pretending to have the CUDA and TensorRT providers, so that Fovea's side
 * of them runs against the emulator. Models run on the CPU, so it shows nothing about the
 * providers' kernels. It keeps the rules that their source shows:
 *
 * - A session works on the stream that it was given, or else on its own, in no order with any
 * other.
 * - A change of shape plans every convolution again.
 * - A CUDA graph belongs to the thread that captured it, and replays at the addresses it saw then.
 * - A session that is being made, or a second run of the same one, breaks a run or a capture.
 * - TensorRT refuses shapes outside its profile, and open axes that have no name.
 *
 * It writes what happens to PRETEND_LOG. PRETEND_BROKEN names what is to fail; see is_broken(). */
#include "data/gpu_module.h"

#include <dlfcn.h>
#include <glib.h>
#include <onnxruntime_c_api.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_TENSORS = 16,
    MAX_RANK = 8,
};

struct provider {
    GString *options;
    void *stream;
};

/* What has been asked of some session options, and then of the session that is made with them. */
struct gpu_session {
    int number;
    struct fv_gpu_queue queue;
    bool graphs, tensorrt;
    char *profile; /* its largest shape */
    char *planned;
    GThread *capturer;
    void *captured[2 * MAX_TENSORS]; /* the addresses of the inputs, and of the outputs */
    atomic_bool running;
};

struct tensor {
    char *name;
    void *data;
    bool on_gpu;
    size_t bytes, rank;
    int64_t shape[MAX_RANK];
    ONNXTensorElementDataType type;
};

struct binding {
    struct gpu_session *session;
    struct tensor inputs[MAX_TENSORS], outputs[MAX_TENSORS];
};

static const OrtApiBase *real_base;
static const OrtApi *real;
static OrtApi pretended;
static const struct fv_gpu_module *gpu;
static OrtMemoryInfo *gpu_memory, *host_memory;
static GMutex lock;
static GHashTable *by_owner; /* a gpu_session for options and sessions; a graph's id for a run's */
static atomic_int sessions_made, being_made;

G_GNUC_PRINTF(1, 2) static void record(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    FILE *log = fopen(g_getenv("PRETEND_LOG"), "a");
    g_assert_nonnull(log);
    fprintf(log, "%s\n", line);
    fclose(log);
}

/* CUDA, TensorRT: the provider's library. profile, engine: TensorRT's build, with a profile or at
 * all. cuDNN: every run. sums: the outputs. graphs, capture: a session with CUDA graphs, or their
 * capture. ends: the first layer is on the CPU. */
static bool is_broken(const char *what)
{
    return g_strcmp0(g_getenv("PRETEND_BROKEN"), what) == 0;
}

static OrtStatus *refuse(const char *why)
{
    return real->CreateStatus(ORT_EP_FAIL, why);
}

static void *find(const void *owner)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    return g_hash_table_lookup(by_owner, owner);
}

/* Gives what it had before. */
static void *attach(const void *owner, void *state)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    void *before = g_hash_table_lookup(by_owner, owner);
    if (state)
        g_hash_table_insert(by_owner, (void *)owner, state);
    else
        g_hash_table_remove(by_owner, owner);
    return before;
}

static OrtStatus *list_providers(char ***names, int *count)
{
    static char *all[] = {"TensorrtExecutionProvider", "CUDAExecutionProvider"};
    *names = all;
    *count = G_N_ELEMENTS(all);
    return NULL;
}

static OrtStatus *release_list(char **names G_GNUC_UNUSED, int count G_GNUC_UNUSED)
{
    return NULL;
}

static OrtStatus *update(struct provider *provider, const char *const *keys,
                         const char *const *values, size_t count)
{
    if (is_broken(provider->options->str))
        return refuse("a library is missing");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(provider->options, " %s=%s", keys[i], values[i]);
    provider->stream = NULL;
    return NULL;
}

static char *option(const struct provider *provider, const char *key)
{
    const char *found = strstr(provider->options->str, key);
    return found ? g_strndup(found + strlen(key), strcspn(found + strlen(key), " ")) : NULL;
}

static void append(const OrtSessionOptions *settings, const struct provider *provider)
{
    g_autofree char *device = option(provider, "device_id=");
    if (!device)
        return;
    record("%s", provider->options->str);
    if (!find(settings))
        attach(settings, g_new0(struct gpu_session, 1));
    struct gpu_session *session = find(settings);
    session->queue = (struct fv_gpu_queue){*device - '0', provider->stream};
    session->graphs |= strstr(provider->options->str, "enable_cuda_graph=1") != NULL;
    if (g_str_has_prefix(provider->options->str, "TensorRT")) {
        session->tensorrt = true;
        session->profile = option(provider, "trt_profile_max_shapes=");
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define PROVIDER(Name)                                                                             \
    static OrtStatus *create_##Name(Ort##Name##ProviderOptionsV2 **options)                        \
    {                                                                                              \
        const struct provider provider = {g_string_new(#Name), NULL};                              \
        *options = g_memdup2(&provider, sizeof provider);                                          \
        return NULL;                                                                               \
    }                                                                                              \
    static OrtStatus *update_##Name(Ort##Name##ProviderOptionsV2 *options,                         \
                                    const char *const *keys, const char *const *values,            \
                                    size_t count)                                                  \
    {                                                                                              \
        return update((struct provider *)options, keys, values, count);                            \
    }                                                                                              \
    static OrtStatus *point_##Name(Ort##Name##ProviderOptionsV2 *options, const char *key,         \
                                   void *value)                                                    \
    {                                                                                              \
        if (strcmp(key, "user_compute_stream") == 0)                                               \
            ((struct provider *)options)->stream = value;                                          \
        return NULL;                                                                               \
    }                                                                                              \
    static OrtStatus *append_##Name(OrtSessionOptions *settings,                                   \
                                    const Ort##Name##ProviderOptionsV2 *options)                   \
    {                                                                                              \
        append(settings, (const struct provider *)options);                                        \
        return NULL;                                                                               \
    }                                                                                              \
    static void release_##Name(Ort##Name##ProviderOptionsV2 *options)                              \
    {                                                                                              \
        g_string_free(((struct provider *)options)->options, TRUE);                                \
        g_free(options);                                                                           \
    }
// NOLINTEND(bugprone-macro-parentheses)
PROVIDER(CUDA)
PROVIDER(TensorRT)

static void forget(const void *owner)
{
    struct gpu_session *session = attach(owner, NULL);
    if (session) {
        g_free(session->profile);
        g_free(session->planned);
    }
    g_free(session);
}

static void release_settings(OrtSessionOptions *settings)
{
    forget(settings);
    real->ReleaseSessionOptions(settings);
}

static void release_session(OrtSession *session)
{
    forget(session);
    real->ReleaseSession(session);
}

static OrtStatus *configure(OrtSessionOptions *settings, const char *key, const char *value)
{
    return strstr(key, "disable_cpu_ep_fallback")
               ? NULL
               : real->AddSessionConfigEntry(settings, key, value);
}

static bool has_unnamed_axis(const OrtSession *session)
{
    OrtTypeInfo *type;
    const OrtTensorTypeAndShapeInfo *info;
    size_t rank = 0;
    int64_t shape[MAX_RANK];
    const char *names[MAX_RANK];
    g_assert_null(real->SessionGetInputTypeInfo(session, 0, &type));
    g_assert_null(real->CastTypeInfoToTensorInfo(type, &info));
    g_assert_null(real->GetDimensionsCount(info, &rank));
    g_assert_null(real->GetDimensions(info, shape, rank));
    g_assert_null(real->GetSymbolicDimensions(info, names, rank));
    bool found = false;
    for (size_t axis = 0; axis < rank; axis++)
        found |= shape[axis] < 0 && !*names[axis];
    real->ReleaseTypeInfo(type);
    return found;
}

static OrtStatus *create_session(const OrtEnv *environment, const void *model, size_t size,
                                 const OrtSessionOptions *settings, OrtSession **made)
{
    struct gpu_session *session = find(settings);
    if (!session)
        return real->CreateSessionFromArray(environment, model, size, settings, made);
    if ((session->profile && is_broken("profile")) || (session->tensorrt && is_broken("engine")) ||
        (session->graphs && is_broken("graphs")))
        return refuse("it cannot be built");
    being_made++;
    OrtStatus *outcome = real->CreateSessionFromArray(environment, model, size, settings, made);
    being_made--;
    if (outcome)
        return outcome;
    g_assert_false(session->tensorrt && has_unnamed_axis(*made));
    if (!session->queue.stream)
        g_assert_null(gpu->open(session->queue.device, &session->queue));
    session->number = ++sessions_made;
    attach(*made, attach(settings, NULL));
    if (g_getenv("PRETEND_MODEL"))
        g_assert_true(g_file_set_contents(g_getenv("PRETEND_MODEL"), model, (gssize)size, NULL));
    return NULL;
}

static OrtStatus *place_ends(const OrtSession *session G_GNUC_UNUSED, const OrtMemoryInfo **places,
                             size_t count)
{
    for (size_t i = 0; i < count; i++)
        places[i] = is_broken("ends") ? host_memory : gpu_memory;
    return NULL;
}

static OrtStatus *configure_run(OrtRunOptions *options, const char *key, const char *value)
{
    if (strcmp(key, "gpu_graph_id") == 0)
        attach(options, (void *)g_intern_string(value));
    return NULL;
}

static void release_run(OrtRunOptions *options)
{
    attach(options, NULL);
    real->ReleaseRunOptions(options);
}

static void describe(const OrtValue *value, struct tensor *tensor)
{
    OrtTensorTypeAndShapeInfo *info;
    const OrtMemoryInfo *memory;
    const char *place = "";
    g_assert_null(real->GetTensorTypeAndShape(value, &info));
    g_assert_null(real->GetTensorElementType(info, &tensor->type));
    g_assert_null(real->GetDimensionsCount(info, &tensor->rank));
    g_assert_null(real->GetDimensions(info, tensor->shape, tensor->rank));
    real->ReleaseTensorTypeAndShapeInfo(info);
    g_assert_null(real->GetTensorSizeInBytes(value, &tensor->bytes));
    g_assert_null(real->GetTensorMutableData((OrtValue *)value, &tensor->data));
    g_assert_null(real->GetTensorMemoryInfo(value, &memory));
    g_assert_null(real->MemoryInfoGetName(memory, &place));
    tensor->on_gpu = strcmp(place, "Cuda") == 0;
}

static OrtValue *wrap(const struct tensor *tensor, const OrtMemoryInfo *memory, void *data)
{
    OrtValue *value = NULL;
    g_assert_null(real->CreateTensorWithDataAsOrtValue(memory, data, tensor->bytes, tensor->shape,
                                                       tensor->rank, tensor->type, &value));
    return value;
}

static struct tensor *slot_for(struct tensor *tensors, const char *name)
{
    while (tensors->name && strcmp(tensors->name, name) != 0)
        tensors++;
    if (!tensors->name)
        tensors->name = g_strdup(name);
    return tensors;
}

static OrtStatus *create_binding(OrtSession *session, OrtIoBinding **binding)
{
    *binding = g_memdup2(&(struct binding){.session = find(session)}, sizeof(struct binding));
    return NULL;
}

static OrtStatus *bind_input(OrtIoBinding *binding, const char *name, const OrtValue *value)
{
    describe(value, slot_for(((struct binding *)binding)->inputs, name));
    return NULL;
}

static OrtStatus *bind_output(OrtIoBinding *handle, const char *name,
                              const OrtMemoryInfo *memory G_GNUC_UNUSED)
{
    struct binding *binding = (struct binding *)handle;
    struct tensor *output = slot_for(binding->outputs, name);
    g_assert_null(gpu->release(binding->session->queue, g_steal_pointer(&output->data)));
    return NULL;
}

static void release_binding(OrtIoBinding *handle)
{
    struct binding *binding = (struct binding *)handle;
    for (size_t i = 0; i < MAX_TENSORS; i++) {
        g_assert_null(gpu->release(binding->session->queue, binding->outputs[i].data));
        g_free(binding->inputs[i].name);
        g_free(binding->outputs[i].name);
    }
    g_free(binding);
}

static OrtStatus *bound_outputs(const OrtIoBinding *handle, OrtAllocator *allocator,
                                OrtValue ***values, size_t *count)
{
    const struct tensor *outputs = ((const struct binding *)handle)->outputs;
    *values = allocator->Alloc(allocator, MAX_TENSORS * sizeof(OrtValue *));
    for (*count = 0; outputs[*count].name; ++*count)
        (*values)[*count] = wrap(&outputs[*count], gpu_memory, outputs[*count].data);
    return NULL;
}

static fv_plane as_plane(void *data, size_t bytes)
{
    return (fv_plane){data, (ptrdiff_t)bytes, (int32_t)bytes, 1, 1};
}

static OrtStatus *store(const struct gpu_session *session, const OrtValue *value,
                        struct tensor *output, void *captured)
{
    struct tensor made = *output;
    describe(value, &made);
    if (output->data && memcmp(made.shape, output->shape, sizeof made.shape) != 0)
        return refuse("an output does not have the shape of the memory that is bound to it");
    const fv_plane from = as_plane(made.data, made.bytes);
    made.data = output->data;
    if (!made.data)
        g_assert_null(gpu->allocate(session->queue, made.bytes, &made.data));
    *output = made;
    const fv_plane to = as_plane(captured ? captured : made.data, made.bytes);
    g_assert_null(gpu->upload(session->queue, &from, &to, 1));
    return NULL;
}

/* `captured` has only NULLs, unless this is a replay. */
static OrtStatus *compute(OrtSession *real_session, const OrtRunOptions *options,
                          struct binding *binding, void *const *captured)
{
    const char *names[2 * MAX_TENSORS];
    OrtValue *values[2 * MAX_TENSORS] = {0};
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(g_free);
    size_t inputs = 0, outputs = 0;
    for (const struct tensor *input = binding->inputs; input->name; input++, inputs++) {
        const fv_plane from =
            as_plane(captured[inputs] ? captured[inputs] : input->data, input->bytes);
        const fv_plane to = as_plane(g_malloc(input->bytes), input->bytes);
        g_ptr_array_add(copies, to.data);
        if (input->on_gpu)
            g_assert_null(gpu->download(binding->session->queue, &from, &to, 1));
        names[inputs] = input->name;
        values[inputs] = wrap(input, host_memory, input->on_gpu ? to.data : from.data);
    }
    for (; binding->outputs[outputs].name; outputs++)
        names[inputs + outputs] = binding->outputs[outputs].name;
    OrtStatus *outcome = real->Run(real_session, options, names, (const OrtValue *const *)values,
                                   inputs, names + inputs, outputs, values + inputs);
    for (size_t i = 0; i < outputs && !outcome; i++)
        outcome = store(binding->session, values[inputs + i], &binding->outputs[i],
                        captured[MAX_TENSORS + i]);
    for (size_t i = 0; i < inputs + outputs; i++)
        real->ReleaseValue(values[i]);
    return outcome;
}

static char *shape_of(const struct tensor *tensor)
{
    GString *text = g_string_new(NULL);
    for (size_t axis = 0; axis < tensor->rank; axis++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, axis ? "x" : "", tensor->shape[axis]);
    return g_string_free(text, FALSE);
}

static bool is_past_profile(const char *profile, const struct tensor *input)
{
    g_auto(GStrv) sides = g_strsplit(strrchr(profile, ':') + 1, "x", -1);
    bool past = false;
    for (size_t axis = 0; axis < input->rank; axis++)
        past |= input->shape[axis] > g_ascii_strtoll(sides[axis], NULL, 10);
    return past;
}

static OrtStatus *run_on_gpu(OrtSession *real_session, const OrtRunOptions *options,
                             struct binding *binding)
{
    static void *const none[2 * MAX_TENSORS];
    struct gpu_session *session = binding->session;
    const bool graph = session->graphs && g_strcmp0(find(options), "-1") != 0;
    const bool replays = graph && session->capturer == g_thread_self();
    g_autofree char *shape = shape_of(binding->inputs);
    if (is_broken("cuDNN") || (graph && is_broken("capture")))
        return refuse(graph ? "the capture was invalidated" : "cuDNN is not available");
    if (session->profile && is_past_profile(session->profile, binding->inputs))
        return refuse("the shape is not in the profile");
    if (g_strcmp0(session->planned, shape) != 0)
        record("plan %d %s", session->number, shape);
    g_free(session->planned);
    session->planned = g_strdup(shape);
    record("run %d cuda:%d %s %s %s", session->number, session->queue.device,
           binding->inputs->on_gpu ? "device" : "host", shape,
           session->tensorrt ? "tensorrt"
           : replays         ? "replay"
           : graph           ? "capture"
                             : "plain");
    OrtStatus *outcome =
        compute(real_session, options, binding, replays ? session->captured : none);
    if (graph && !replays) {
        g_assert_cmpint(being_made, ==, 0);
        session->capturer = g_thread_self();
        for (size_t i = 0; i < MAX_TENSORS; i++) {
            session->captured[i] = binding->inputs[i].data;
            session->captured[MAX_TENSORS + i] = binding->outputs[i].data;
        }
    }
    return outcome;
}

static OrtStatus *run_bound(OrtSession *real_session, const OrtRunOptions *options,
                            const OrtIoBinding *handle)
{
    struct binding *binding = (struct binding *)handle;
    g_assert_false(atomic_exchange(&binding->session->running, true));
    OrtStatus *outcome = run_on_gpu(real_session, options, binding);
    binding->session->running = false;
    return outcome;
}

/* With the host's tensors, as in the check of a GPU. */
static OrtStatus *run(OrtSession *session, const OrtRunOptions *options,
                      const char *const *input_names, const OrtValue *const *inputs,
                      size_t input_count, const char *const *output_names, size_t output_count,
                      OrtValue **outputs)
{
    if (find(session) && is_broken("cuDNN"))
        return refuse("cuDNN is not available");
    OrtStatus *outcome = real->Run(session, options, input_names, inputs, input_count, output_names,
                                   output_count, outputs);
    if (outcome || !find(session))
        return outcome;
    record("check");
    float *numbers = NULL;
    g_assert_null(real->GetTensorMutableData(outputs[0], (void **)&numbers));
    numbers[5] += (float)is_broken("sums");
    return NULL;
}

static const OrtApi *get_api(uint32_t version)
{
    real = real_base->GetApi(version);
    by_owner = g_hash_table_new(NULL, NULL);
    gpu = dlsym(dlopen(g_getenv("FOVEA_CUDA_MODULE"), RTLD_NOW), "fv_gpu_module");
    g_assert_null(
        real->CreateMemoryInfo("Cuda", OrtDeviceAllocator, 0, OrtMemTypeDefault, &gpu_memory));
    g_assert_null(real->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &host_memory));
    pretended = *real;
    pretended.GetAvailableProviders = list_providers;
    pretended.ReleaseAvailableProviders = release_list;
    pretended.CreateCUDAProviderOptions = create_CUDA;
    pretended.UpdateCUDAProviderOptions = update_CUDA;
    pretended.UpdateCUDAProviderOptionsWithValue = point_CUDA;
    pretended.SessionOptionsAppendExecutionProvider_CUDA_V2 = append_CUDA;
    pretended.ReleaseCUDAProviderOptions = release_CUDA;
    pretended.CreateTensorRTProviderOptions = create_TensorRT;
    pretended.UpdateTensorRTProviderOptions = update_TensorRT;
    pretended.UpdateTensorRTProviderOptionsWithValue = point_TensorRT;
    pretended.SessionOptionsAppendExecutionProvider_TensorRT_V2 = append_TensorRT;
    pretended.ReleaseTensorRTProviderOptions = release_TensorRT;
    pretended.ReleaseSessionOptions = release_settings;
    pretended.AddSessionConfigEntry = configure;
    pretended.CreateSessionFromArray = create_session;
    pretended.ReleaseSession = release_session;
    pretended.SessionGetMemoryInfoForInputs = place_ends;
    pretended.SessionGetMemoryInfoForOutputs = place_ends;
    pretended.AddRunConfigEntry = configure_run;
    pretended.ReleaseRunOptions = release_run;
    pretended.CreateIoBinding = create_binding;
    pretended.BindInput = bind_input;
    pretended.BindOutputToDevice = bind_output;
    pretended.GetBoundOutputValues = bound_outputs;
    pretended.ReleaseIoBinding = release_binding;
    pretended.RunWithBinding = run_bound;
    pretended.Run = run;
    return &pretended;
}

FV_API const OrtApiBase *OrtGetApiBase(void)
{
    static OrtApiBase base;
    const OrtApiBase *(*get_real)(void) = dlsym(dlopen(REAL_RUNTIME, RTLD_NOW), "OrtGetApiBase");
    real_base = get_real();
    base = (OrtApiBase){get_api, real_base->GetVersionString};
    return &base;
}
