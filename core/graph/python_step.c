/* Each step of each stream has a worker thread, on which its Python code works on a copy of the
 * packet. The stream's own threads never wait for the GIL, and can give up on a call that does not
 * return, so outputs are finished whatever that code is doing. */
#include "graph/python_step.h"

#include "data/object.h"
#include "graph/history.h"
#include "graph/node.h"
#include "python/interpreter.h"

#include <fovea/coverage.h>

#define POLL_SECONDS 0.05
/* Once the step is stopping, a call has this long to return, and as long again once cancelled. */
#define GRACE_SECONDS 0.2

/* Reference-counted, since the thread that runs it may outlast the step. */
struct job {
    fv_python_call call;
    fv_packet *packet;
    GMutex lock;
    GCond changed;
    bool done;
    fv_status status;
    char *error;
};

/* The first field of the state points to it. */
struct worker {
    uint64_t instance;
    GAsyncQueue *jobs; /* ends with the queue itself; NULL after that */
    struct job *abandoned, *closing;
    int64_t unwind_deadline; /* of the abandoned call */
};

static void clear_job(void *data)
{
    struct job *job = data;
    fv_packet_free(job->packet);
    fv_packet_free(job->call.edited);
    g_mutex_clear(&job->lock);
    g_cond_clear(&job->changed);
    g_free(job->error);
}

static void job_unref(struct job *job)
{
    g_atomic_rc_box_release_full(job, clear_job);
}

typedef struct job python_job;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(python_job, job_unref)

static struct job *job_new(const struct worker *worker, fv_python_task task)
{
    struct job *job = g_atomic_rc_box_new0(struct job);
    job->call = (fv_python_call){.task = task, .instance = worker->instance};
    return job;
}

/* Consumes the job. */
static void *run_job(void *data)
{
    g_autoptr(python_job) job = data;
    const fv_status status = fv_python_run(&job->call);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);
    job->status = status;
    job->error = status > FV_END ? g_strdup(fv_error_message()) : NULL;
    job->done = true;
    g_cond_broadcast(&job->changed);
    return NULL;
}

static void *run_jobs(void *jobs)
{
    for (void *job; (job = g_async_queue_pop(jobs)) != jobs;)
        run_job(job);
    g_async_queue_unref(jobs);
    return NULL;
}

static bool spawn(GThreadFunc function, void *data)
{
    g_autoptr(GThread) thread = g_thread_try_new("fovea-pystep", function, data, NULL);
    return thread != NULL;
}

/* For when the worker is stuck. */
static void run_apart(struct job *job)
{
    if (!spawn(run_job, g_atomic_rc_box_acquire(job)))
        run_job(job);
}

static bool wait_until(struct job *job, int64_t deadline)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&job->lock);
    while (!job->done && fv_wait_until(&job->changed, &job->lock, deadline))
        continue;
    return job->done;
}

static bool wait_unless_stopped(const fv_node *node, struct job *job)
{
    while (!fv_node_stopping(node)) {
        if (wait_until(job, fv_deadline(POLL_SECONDS)))
            return true;
    }
    return wait_until(job, fv_deadline(GRACE_SECONDS));
}

static fv_status outcome(const struct job *job)
{
    return job->error ? fv_fail_with_lines(job->status, job->error) : job->status;
}

static fv_status call_worker(const fv_node *node, struct worker *worker, struct job *job)
{
    g_async_queue_push(worker->jobs, g_atomic_rc_box_acquire(job));
    if (wait_unless_stopped(node, job))
        return outcome(job);
    worker->abandoned = g_atomic_rc_box_acquire(job);
    worker->unwind_deadline = fv_deadline(GRACE_SECONDS);
    g_autoptr(python_job) cancel = job_new(worker, FV_PYTHON_CANCEL);
    run_apart(cancel);
    return FV_END;
}

static fv_status check(fv_node *node, const void *state)
{
    return fv_python_run(&(fv_python_call){
        .task = FV_PYTHON_CHECK, .definition = fv_node_user(node), .state = state, .node = node});
}

static fv_status start(fv_node *node, void *state)
{
    static atomic_uint_fast64_t instances;
    GAsyncQueue *jobs = g_async_queue_new();
    if (!spawn(run_jobs, jobs)) {
        g_async_queue_unref(jobs);
        return fv_fail(FV_FAILED, "cannot start a thread for it");
    }
    struct worker *worker = *(struct worker **)state = g_new(struct worker, 1);
    *worker = (struct worker){.instance = ++instances, .jobs = g_async_queue_ref(jobs)};
    g_autoptr(python_job) job = job_new(worker, FV_PYTHON_START);
    job->call.definition = fv_node_user(node);
    job->call.state = state; /* which Python does not read once it has had FV_PYTHON_CLOSE */
    return call_worker(node, worker, job);
}

/* A skipped frame still has a tracker's predictions, which a step must see as it does the others,
 * unless it is a detector. Events may come with no frame at all. */
static bool is_wanted(const fv_plugin *plugin, const fv_packet *packet)
{
    const bool detects =
        (plugin->makes & FV_OBJECTS) && !(plugin->needs & (FV_OBJECTS | FV_TRACKS));
    const bool listens = (plugin->needs & FV_EVENTS) && !(plugin->flags & FV_REPLACES_SOURCE);
    return !packet->frame.skipped || (packet->objects->len && !detects) ||
           (packet->events->len && listens);
}

static void swap_lists(GPtrArray **a, GPtrArray **b)
{
    GPtrArray *first = *a;
    *a = *b;
    *b = first;
}

static void take_edits(fv_packet *packet, fv_packet *edited)
{
    swap_lists(&packet->objects, &edited->objects);
    swap_lists(&packet->events, &edited->events);
    swap_lists(&packet->metadata, &edited->metadata);
    const struct fv_view view = packet->current;
    packet->current = edited->current;
    edited->current = view;
}

/* What a step that hides things has painted over is not known, so nothing may be redrawn. */
static void replace_source(fv_packet *packet, const fv_image *shown)
{
    const fv_rect all = {0, 0, FV_MAX_IMAGE_SIDE, FV_MAX_IMAGE_SIDE};
    const bool changes = shown != packet->source;
    fv_packet_set_source_image(packet, fv_image_ref(shown));
    fv_packet_mark_hidden(packet, &all, changes, NULL);
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct worker *worker = *(struct worker **)state;
    const bool hides = node->step->plugin->flags & FV_REPLACES_SOURCE;
    if (worker->abandoned || !is_wanted(node->step->plugin, packet))
        return hides ? fv_history_black_out(packet) : FV_OK;
    g_autoptr(python_job) job = job_new(worker, FV_PYTHON_PROCESS);
    job->call.packet = job->packet = fv_packet_copy(packet);
    job->packet->step = g_intern_string(packet->step);
    const fv_status status = call_worker(node, worker, job);
    if (status > FV_SKIP)
        return status;
    fv_packet *edited = job->call.edited;
    if (edited)
        take_edits(packet, edited);
    if (hides)
        replace_source(packet, edited ? edited->source : packet->source);
    return status;
}

static void begin_closing(struct worker *worker)
{
    worker->closing = job_new(worker, FV_PYTHON_CLOSE);
    if (worker->abandoned && !wait_until(worker->abandoned, worker->unwind_deadline))
        run_apart(worker->closing);
    else
        g_async_queue_push(worker->jobs, g_atomic_rc_box_acquire(worker->closing));
    g_async_queue_push(worker->jobs, worker->jobs);
    g_clear_pointer(&worker->jobs, g_async_queue_unref);
}

/* Here a failure to close can fail the stream. But later steps finish their outputs only after
 * this, so a step that is stopping closes in `stop`. */
static fv_status drain(fv_node *node, void *state)
{
    struct worker *worker = *(struct worker **)state;
    if (fv_node_stopping(node))
        return FV_OK;
    begin_closing(worker);
    if (!wait_unless_stopped(node, worker->closing))
        return FV_OK;
    g_autoptr(python_job) closed = g_steal_pointer(&worker->closing);
    return outcome(closed);
}

static void stop(fv_node *node, void *state)
{
    g_autofree struct worker *worker = g_steal_pointer((struct worker **)state);
    if (!worker)
        return;
    if (worker->jobs)
        begin_closing(worker);
    if (worker->closing && wait_until(worker->closing, fv_deadline(FV_FOREVER)) &&
        outcome(worker->closing) != FV_OK)
        fv_node_log(node, FV_LOG_ERROR, "%s", fv_error_message());
    g_clear_pointer(&worker->closing, job_unref);
    g_clear_pointer(&worker->abandoned, job_unref);
}

void fv_python_complete_plugin(fv_plugin *plugin)
{
    plugin->flags |= FV_OWN_THREAD | FV_SEES_SKIPPED;
    if (plugin->flags & FV_REPLACES_SOURCE)
        plugin->needs |= FV_IMAGE;
    plugin->check = check;
    plugin->start = start;
    plugin->process = process;
    plugin->drain = drain;
    plugin->stop = stop;
}

const fv_python_definition *fv_python_definition_of(const fv_plugin *plugin)
{
    return plugin->process == process ? plugin->user : NULL;
}

fv_packet *fv_python_copy_packet(const fv_packet *packet)
{
    fv_packet *copy = fv_packet_copy(packet);
    copy->step = packet->step;
    return copy;
}

fv_object *fv_python_take_object(fv_packet *packet, size_t index)
{
    return g_ptr_array_steal_index(packet->objects, index);
}

void fv_python_free_object(fv_object *object)
{
    fv_object_free(object);
}
