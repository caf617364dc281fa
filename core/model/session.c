#include "model/session.h"

#include "base/folders.h"
#include "data/queue.h"
#include "data/tensor.h"
#include "kernels/table/table.h"

#include <sys/stat.h>

struct fv_session {
    char *key;
    fv_engine engine; /* a copy, since a session can outlive the registry of its first user */
    int32_t device;
    int users; /* under `sessions_lock` */
    GMutex loading;
    bool loaded;
    void *model;
    fv_signature signature;
    char *load_error;
};

struct fv_run {
    const fv_session *session;
    void *state;
    fv_tensor *outputs;
    GPtrArray *copies; /* the data of the outputs that were downloaded or widened */
};

static GMutex sessions_lock;
static GHashTable *sessions;

bool fv_signature_has_batch_axis(const fv_signature *signature)
{
    bool all = true;
    for (size_t i = 0; i < signature->input_count; i++)
        all &= signature->inputs[i].rank > 0 && signature->inputs[i].shape[0] < 0;
    for (size_t i = 0; i < signature->output_count; i++)
        all &= signature->outputs[i].rank > 0 && signature->outputs[i].shape[0] < 0;
    return all;
}

void fv_look_up_bytes(const uint8_t table[256], const uint8_t *from, uint8_t *to, int32_t count)
{
    const struct fv_look_up_job row = {.source = {(uint8_t *)from, count, count, 1, 1},
                                       .target = {to, count, count, 1, 1},
                                       .luma = FV_EACH_BYTE,
                                       .table = table};
    fv_kernels()->look_up(&row, 0, 1);
}

static bool is_declared(const fv_tensor *tensor)
{
    return tensor->name && fv_dtype_size(tensor->dtype) && tensor->rank >= 0 &&
           tensor->rank <= FV_MAX_RANK;
}

static fv_status load(fv_session *session, const char *path, fv_engine_options options)
{
    g_autofree char *cache = fv_engine_cache(), *gpu = NULL;
    if (options.device != FV_CPU) {
        struct fv_gpu_properties properties;
        FV_TRY(fv_gpu_describe(options.device, &properties));
        gpu = g_strdup_printf("%s %d.%d", properties.name, properties.major, properties.minor);
    }
    options.cache = cache;
    options.gpu = gpu;
    fv_log(FV_LOG_DEBUG, "loading %s", path);
    const fv_signature *signature = &session->signature;
    FV_TRY(session->engine.load(path, &options, &session->model, &session->signature));
    bool valid = true;
    for (size_t i = 0; i < signature->input_count; i++)
        valid &= is_declared(&signature->inputs[i]);
    for (size_t i = 0; i < signature->output_count; i++)
        valid &= is_declared(&signature->outputs[i]);
    if (!valid)
        return fv_fail(FV_FAILED, "engine '%s' declares a tensor with no name, type or valid rank",
                       session->engine.name);
    session->device = signature->on_gpu ? options.device : FV_CPU;
    return FV_OK;
}

/* The same for every path to a file, and different once the file has been replaced. */
static char *identify(const char *path)
{
    struct stat file = {0};
    if (stat(path, &file) != 0)
        return g_strdup(path);
    return g_strdup_printf("%ju:%ju:%jd.%ld", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
                           (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

static fv_session *share(const fv_engine *engine, const char *path,
                         const fv_engine_options *options)
{
    g_autofree char *second = engine->weights_file ? engine->weights_file(path) : NULL;
    g_autofree char *file = identify(path), *weights = identify(second ? second : "");
    g_autofree char *key = g_strdup_printf(
        "%s %p %s %s %d %d %d %d %d %dx%d %dx%d", engine->name, (void *)engine->load, file, weights,
        options->threads, options->dynamic_shapes, options->device, options->provider,
        options->precision, options->smallest.width, options->smallest.height,
        options->largest.width, options->largest.height);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sessions_lock);
    if (!sessions)
        sessions = g_hash_table_new(g_str_hash, g_str_equal);
    fv_session *session = g_hash_table_lookup(sessions, key);
    if (!session) {
        session = g_new0(fv_session, 1);
        session->key = g_steal_pointer(&key);
        session->engine = *engine;
        g_hash_table_insert(sessions, session->key, session);
    }
    session->users++;
    return session;
}

fv_status fv_session_acquire(const fv_engine *engine, const char *path, fv_engine_options options,
                             fv_session **session)
{
    if (!engine)
        return fv_fail(FV_FAILED, "no engine reads %s; 'fovea plugins' lists the engines", path);
    if (engine->unavailable)
        return fv_fail(FV_INVALID, "engine '%s' is unavailable: %s", engine->name,
                       engine->unavailable);
    if (options.device != FV_CPU && !engine->uses_gpu) {
        fv_log_once(FV_LOG_WARNING,
                    "engine '%s' runs models on the CPU, and only preprocessing is on the GPU",
                    engine->name);
        options = (fv_engine_options){
            .device = FV_CPU, .threads = options.threads, .dynamic_shapes = options.dynamic_shapes};
    }
    fv_session *shared = share(engine, path, &options);
    g_mutex_lock(&shared->loading);
    if (!shared->loaded && load(shared, path, options) != FV_OK)
        shared->load_error = g_strdup(fv_error_message());
    shared->loaded = true;
    g_mutex_unlock(&shared->loading);
    if (!shared->load_error) {
        *session = shared;
        return FV_OK;
    }
    const fv_status status = fv_fail(FV_FAILED, "%s", shared->load_error);
    fv_session_release(shared);
    return status;
}

void fv_session_release(fv_session *session)
{
    if (!session)
        return;
    g_mutex_lock(&sessions_lock);
    const bool last = --session->users == 0;
    if (last)
        g_hash_table_remove(sessions, session->key);
    g_mutex_unlock(&sessions_lock);
    if (!last)
        return;

    if (session->model && session->engine.unload)
        session->engine.unload(session->model);
    g_mutex_clear(&session->loading);
    g_free(session->load_error);
    g_free(session->key);
    g_free(session);
}

const fv_signature *fv_session_signature(const fv_session *session)
{
    return &session->signature;
}

int32_t fv_session_device(const fv_session *session)
{
    return session->device;
}

fv_status fv_run_new(fv_session *session, fv_run **run)
{
    void *state = NULL;
    if (session->engine.begin)
        FV_TRY(session->engine.begin(session->model, &state));
    const fv_signature *signature = &session->signature;
    *run = g_atomic_rc_box_new(fv_run);
    **run = (fv_run){session, state,
                     g_memdup2(signature->outputs, signature->output_count * sizeof(fv_tensor)),
                     g_ptr_array_new_with_free_func(g_free)};
    return FV_OK;
}

fv_run *fv_run_ref(fv_run *run)
{
    return g_atomic_rc_box_acquire(run);
}

static void clear_run(void *data)
{
    fv_run *run = data;
    if (run->session->engine.end)
        run->session->engine.end(run->session->model, run->state);
    g_free(run->outputs);
    g_ptr_array_unref(run->copies);
}

void fv_run_unref(fv_run *run)
{
    if (run)
        g_atomic_rc_box_release_full(run, clear_run);
}

static bool is_filled(const fv_tensor *tensor)
{
    bool filled = is_declared(tensor);
    for (int32_t axis = 0; filled && axis < tensor->rank; axis++)
        filled = tensor->shape[axis] >= 0;
    return filled && (tensor->data || fv_tensor_bytes(tensor) == 0);
}

static fv_status download(fv_run *run, fv_tensor *tensor)
{
    const size_t size = fv_tensor_bytes(tensor);
    if (size > INT32_MAX)
        return fv_fail(FV_FAILED, "output '%s' is past the limit of 2 GiB", tensor->name);
    const fv_plane from = {(uint8_t *)tensor->data, (ptrdiff_t)size, (int32_t)size, 1, 1};
    fv_plane to = from;
    tensor->data = to.data = g_malloc(size);
    g_ptr_array_add(run->copies, to.data);
    return fv_copy_planes(g_steal_pointer(&tensor->queue), &from, NULL, &to, 1);
}

fv_status fv_run_execute(fv_run *run, const fv_tensor *inputs, const fv_tensor **outputs)
{
    const fv_session *session = run->session;
    *outputs = run->outputs;
    for (size_t i = 0; i < session->signature.input_count; i++) {
        if (inputs[i].queue && fv_queue_device(inputs[i].queue) != session->device)
            return fv_fail(FV_FAILED, "input '%s' is on a GPU that the model is not on",
                           inputs[i].name);
    }
    FV_TRY(session->engine.run(session->model, run->state, inputs, run->outputs));
    for (size_t i = 0; i < session->signature.output_count; i++) {
        fv_tensor *output = &run->outputs[i];
        if (!is_filled(output))
            return fv_fail(FV_FAILED, "engine '%s' gave output '%s' no shape or no data",
                           session->engine.name, session->signature.outputs[i].name);
        if (output->queue)
            FV_TRY(download(run, output));
        if (output->dtype == FV_FLOAT16)
            g_ptr_array_add(run->copies, fv_tensor_widen(output));
    }
    return FV_OK;
}

void fv_run_abort(fv_run *run)
{
    if (run->session->engine.abort)
        run->session->engine.abort(run->session->model, run->state);
}
