#include "model/session.h"

#include "base/folders.h"
#include "data/pool.h"
#include "data/tensor.h"
#include "kernels/table/table.h"
#include "model/instances.h"
#include "model/readback.h"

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
    fv_instances *workers[FV_MAX_GPU_WORKERS]; /* each is its worker's alone */
};

struct fv_run {
    fv_session *session;
    void *state;
    fv_instances *instances; /* on a GPU, while it runs */
    atomic_bool aborted;
    fv_tensor *outputs;
    GPtrArray *downloads, *widened; /* data of the outputs */
    size_t downloaded;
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

static fv_engine_options for_cpu(const fv_engine_options *options)
{
    return (fv_engine_options){
        .device = FV_CPU, .threads = options->threads, .dynamic_shapes = options->dynamic_shapes};
}

/* A queue's failure is for good, and must not be that of every later stream. */
static fv_status open_instances(fv_session *session, int32_t worker)
{
    fv_instances **instances = &session->workers[worker];
    if (*instances && fv_queue_check(fv_instances_queue(*instances)) != FV_OK)
        g_clear_pointer(instances, fv_instances_free);
    return *instances ? FV_OK
                      : fv_instances_new(&session->engine, session->model, &session->signature,
                                         session->device, instances);
}

static fv_status load_as_asked(fv_session *session, const char *path, fv_engine_options options)
{
    g_autofree char *cache = fv_engine_cache(), *gpu = NULL;
    if (options.device != FV_CPU)
        FV_TRY(fv_gpu_name(options.device, &gpu));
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
    if (session->device == FV_CPU)
        return FV_OK;
    FV_TRY(open_instances(session, 0));
    return fv_instances_try_out(session->workers[0], options.largest);
}

static void unload(fv_session *session)
{
    for (size_t i = 0; i < FV_MAX_GPU_WORKERS; i++)
        g_clear_pointer(&session->workers[i], fv_instances_free);
    if (session->model && session->engine.unload)
        session->engine.unload(session->model);
    session->model = NULL;
    session->signature = (fv_signature){0};
}

static fv_status load(fv_session *session, const char *path, fv_engine_options options)
{
    const fv_status status = load_as_asked(session, path, options);
    if (status == FV_OK || options.device == FV_CPU || options.provider != FV_PROVIDER_AUTO)
        return status;
    g_autofree char *cause = g_strdup(fv_error_message()), *file = g_path_get_basename(path);
    unload(session);
    FV_TRY(load_as_asked(session, path, for_cpu(&options)));
    fv_log_once(FV_LOG_WARNING, "%s runs on the CPU, and only its preprocessing on the GPU: %s",
                file, cause);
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
        options = for_cpu(&options);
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

    unload(session);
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
    **run = (fv_run){.session = session,
                     .state = state,
                     .outputs =
                         g_memdup2(signature->outputs, signature->output_count * sizeof(fv_tensor)),
                     .downloads = g_ptr_array_new_with_free_func(fv_pool_give_back),
                     .widened = g_ptr_array_new_with_free_func(g_free)};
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
    g_ptr_array_unref(run->downloads);
    g_ptr_array_unref(run->widened);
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

fv_status fv_run_assign(fv_run *run, int32_t worker, const fv_tensor *inputs, fv_tensor *image,
                        bool recurs)
{
    FV_TRY(open_instances(run->session, worker));
    run->instances = run->session->workers[worker];
    fv_queue_enter(fv_instances_queue(run->instances));
    return fv_instances_choose(run->instances, inputs, image, recurs);
}

fv_status fv_run_execute(fv_run *run, const fv_tensor *inputs, fv_tensor **outputs)
{
    const fv_session *session = run->session;
    *outputs = run->outputs;
    for (size_t i = 0; i < session->signature.input_count; i++) {
        if (inputs[i].queue && fv_queue_device(inputs[i].queue) != session->device)
            return fv_fail(FV_FAILED, "input '%s' is on a GPU that the model is not on",
                           inputs[i].name);
    }
    FV_TRY(run->instances
               ? fv_instances_run(run->instances, run->state, &run->aborted, inputs, run->outputs)
               : session->engine.run(session->model, run->state, inputs, run->outputs));
    for (size_t i = 0; i < session->signature.output_count; i++) {
        if (!is_filled(&run->outputs[i]))
            return fv_fail(FV_FAILED, "engine '%s' gave output '%s' no shape or no data",
                           session->engine.name, session->signature.outputs[i].name);
    }
    return FV_OK;
}

fv_status fv_run_collect(fv_run *run, const fv_score_layout *scores, float min_score)
{
    const fv_session *session = run->session;
    for (size_t i = 0; i < session->signature.output_count; i++) {
        fv_tensor *output = &run->outputs[i];
        if (output->queue) {
            struct fv_meter meter = {0};
            void *memory;
            fv_meter_use(&meter);
            const fv_status status = fv_read_back(
                output, scores && scores->output == i ? scores : NULL, min_score, &memory);
            fv_meter_use(NULL);
            g_ptr_array_add(run->downloads, memory);
            run->downloaded += meter.downloaded_bytes;
            FV_TRY(status);
        } else if (session->device != FV_CPU) {
            run->downloaded += fv_tensor_bytes(output);
        }
        if (output->dtype == FV_FLOAT16)
            g_ptr_array_add(run->widened, fv_tensor_widen(output));
    }
    return FV_OK;
}

size_t fv_run_downloaded(const fv_run *run)
{
    return run->downloaded;
}

void fv_run_abort(fv_run *run)
{
    run->aborted = true;
    if (run->session->engine.abort)
        run->session->engine.abort(run->session->model, run->state);
}
