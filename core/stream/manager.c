/* The application API: streams by name. */
#include "stream/control.h"
#include "stream/ends.h"
#include "stream/swap.h"

#include <fovea-private/edits.h>

#include <fovea-private/mxvision.h>

#include <string.h>

#define PATIENCE_AT_FREE 5.0

struct fv_manager {
    GMutex lock;
    GHashTable *streams; /* by name */
};

fv_manager *fv_manager_new(void)
{
    fv_manager *manager = g_new0(fv_manager, 1);
    manager->streams =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)fv_stream_unref);
    return manager;
}

void fv_manager_free(fv_manager *manager)
{
    if (!manager)
        return;
    if (fv_manager_remove(manager, NULL, PATIENCE_AT_FREE) == FV_TIMEOUT)
        fv_log(FV_LOG_WARNING, "%s, and is left behind", fv_error_message());
    g_hash_table_unref(manager->streams);
    g_mutex_clear(&manager->lock);
    g_free(manager);
}

static fv_stream *make_stream(const fv_pipeline *pipeline, const fv_graph *graph)
{
    fv_stream *stream = fv_stream_new(pipeline, graph);
    stream->inbox = fv_inbox_for(graph);
    stream->outbox = fv_outbox_for(graph);
    stream->statistics.takes_input = stream->inbox != NULL;
    stream->statistics.gives_results = stream->outbox != NULL;
    return stream;
}

static fv_status make_job(const GPtrArray *streams, const fv_job_options *options)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    for (guint i = 0; i < streams->len; i++) {
        fv_stream *stream = streams->pdata[i];
        stream->progress = fv_progress_new(stream->graph, stream->nodes);
        g_ptr_array_add(members, stream->progress);
    }
    return fv_job_prepare(members, options);
}

static fv_status add(fv_manager *manager, const fv_pipeline *pipeline, const char *stream,
                     const fv_job_options *job)
{
    if (!pipeline->runnable)
        return fv_fail(FV_INVALID, "this pipeline was loaded with check_only, and cannot be run");
    g_autoptr(GPtrArray) streams = g_ptr_array_new_with_free_func((GDestroyNotify)fv_stream_unref);
    for (guint i = 0; i < pipeline->graphs->len; i++) {
        const fv_graph *graph = pipeline->graphs->pdata[i];
        if (!stream || strcmp(stream, graph->name) == 0)
            g_ptr_array_add(streams, make_stream(pipeline, graph));
    }
    if (stream && streams->len == 0)
        return fv_fail(FV_INVALID, "the pipeline has no stream '%s'", stream);
    if (job)
        FV_TRY(make_job(streams, job));

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&manager->lock);
    for (guint i = 0; i < streams->len; i++) {
        const char *name = ((fv_stream *)streams->pdata[i])->name;
        if (g_hash_table_contains(manager->streams, name))
            return fv_fail(FV_INVALID, "there is already a stream '%s'; remove it first", name);
    }
    for (guint i = 0; i < streams->len; i++) {
        fv_stream *added = fv_stream_ref(streams->pdata[i]);
        g_hash_table_insert(manager->streams, (char *)added->name, added);
    }
    return FV_OK;
}

fv_status fv_manager_add(fv_manager *manager, const fv_pipeline *pipeline, const char *stream)
{
    return add(manager, pipeline, stream, NULL);
}

fv_status fv_manager_add_job(fv_manager *manager, const fv_pipeline *pipeline,
                             const fv_job_options *options)
{
    fv_job_options known;
    FV_TRY(fv_copy_sized(&known, sizeof known, options));
    return add(manager, pipeline, NULL, &known);
}

fv_status fv_manager_load_file(fv_manager *manager, const char *path,
                               const fv_load_options *options)
{
    g_autoptr(fv_pipeline) pipeline = NULL;
    FV_TRY(fv_pipeline_load_file(path, options, &pipeline));
    return fv_manager_add(manager, pipeline, NULL);
}

fv_status fv_manager_load_text(fv_manager *manager, const char *text,
                               const fv_load_options *options)
{
    g_autoptr(fv_pipeline) pipeline = NULL;
    FV_TRY(fv_pipeline_load_text(text, options, &pipeline));
    return fv_manager_add(manager, pipeline, NULL);
}

static fv_status find(fv_manager *manager, const char *name, fv_stream **stream)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&manager->lock);
    fv_stream *found = name ? g_hash_table_lookup(manager->streams, name) : NULL;
    if (!found) {
        fv_fail(FV_INVALID, "there is no stream '%s'", name ? name : "(null)");
        return FV_INVALID;
    }
    *stream = fv_stream_ref(found);
    return FV_OK;
}

/* The named stream, or all. They stay alive with the array, whoever removes them meanwhile. */
static fv_status choose(fv_manager *manager, const char *name, GPtrArray **streams)
{
    *streams = g_ptr_array_new_with_free_func((GDestroyNotify)fv_stream_unref);
    fv_stream *stream;
    if (name) {
        FV_TRY(find(manager, name, &stream));
        g_ptr_array_add(*streams, stream);
        return FV_OK;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&manager->lock);
    GHashTableIter each;
    g_hash_table_iter_init(&each, manager->streams);
    while (g_hash_table_iter_next(&each, NULL, (void **)&stream))
        g_ptr_array_add(*streams, fv_stream_ref(stream));
    return FV_OK;
}

fv_status fv_manager_set_part(fv_manager *manager, const char *stream, const fv_part *part)
{
    g_autoptr(fv_stream) found = NULL;
    FV_TRY(find(manager, stream, &found));
    fv_part known;
    FV_TRY(fv_copy_sized(&known, sizeof known, part));
    return fv_stream_set_part(found, &known);
}

fv_status fv_manager_start(fv_manager *manager, const char *stream)
{
    g_autoptr(GPtrArray) streams = NULL;
    FV_TRY(choose(manager, stream, &streams));
    for (guint i = 0; i < streams->len; i++) {
        const fv_status status = fv_stream_start(streams->pdata[i]);
        if (status != FV_OK && (stream || status != FV_INVALID))
            return status;
    }
    return FV_OK;
}

/* Makes the request, if any, of all before it waits for one. A failure is told only once all have
 * ended, so that a caller who sees anything but FV_TIMEOUT knows that the outputs are complete. */
static fv_status finish(const GPtrArray *streams, void (*request)(fv_stream *), double timeout)
{
    const int64_t deadline = fv_deadline(timeout);
    for (guint i = 0; request && i < streams->len; i++)
        request(streams->pdata[i]);
    fv_stream *failed = NULL;
    for (guint i = 0; i < streams->len; i++) {
        const fv_status status = fv_stream_wait(streams->pdata[i], deadline);
        if (status == FV_FAILED)
            failed = streams->pdata[i];
        else
            FV_TRY(status);
    }
    return failed ? fv_stream_wait(failed, deadline) : FV_OK;
}

static fv_status finish_named(fv_manager *manager, const char *name, void (*request)(fv_stream *),
                              double timeout)
{
    g_autoptr(GPtrArray) streams = NULL;
    FV_TRY(choose(manager, name, &streams));
    return finish(streams, request, timeout);
}

fv_status fv_manager_wait(fv_manager *manager, const char *stream, double timeout)
{
    return finish_named(manager, stream, NULL, timeout);
}

fv_status fv_manager_drain(fv_manager *manager, const char *stream, double timeout)
{
    return finish_named(manager, stream, fv_stream_drain, timeout);
}

fv_status fv_manager_stop(fv_manager *manager, const char *stream, double timeout)
{
    return finish_named(manager, stream, fv_stream_stop, timeout);
}

fv_status fv_manager_remove(fv_manager *manager, const char *stream, double timeout)
{
    g_autoptr(GPtrArray) streams = NULL;
    FV_TRY(choose(manager, stream, &streams));
    g_mutex_lock(&manager->lock);
    for (guint i = 0; i < streams->len; i++) {
        const fv_stream *leaving = streams->pdata[i];
        if (g_hash_table_lookup(manager->streams, leaving->name) == leaving)
            g_hash_table_remove(manager->streams, leaving->name);
    }
    g_mutex_unlock(&manager->lock);
    return finish(streams, fv_stream_stop, timeout);
}

fv_status fv_manager_send(fv_manager *manager, const char *stream, const fv_input *input,
                          double timeout, fv_ticket **ticket)
{
    if (ticket)
        *ticket = NULL;
    g_autoptr(fv_stream) found = NULL;
    FV_TRY(find(manager, stream, &found));
    fv_input known;
    FV_TRY(fv_copy_sized(&known, sizeof known, input));
    return fv_stream_send(found, &known, fv_deadline(timeout), ticket);
}

fv_status fv_manager_receive(fv_manager *manager, const char *stream, double timeout,
                             fv_packet **result)
{
    *result = NULL;
    g_autoptr(fv_stream) found = NULL;
    FV_TRY(find(manager, stream, &found));
    return fv_stream_receive(found, fv_deadline(timeout), result);
}

fv_status fv_manager_on_result(fv_manager *manager, const char *stream, fv_result_fn callback,
                               void *user)
{
    g_autoptr(GPtrArray) streams = NULL;
    FV_TRY(choose(manager, stream, &streams));
    for (guint i = 0; i < streams->len; i++) {
        const fv_status status = fv_stream_set_callback(streams->pdata[i], callback, user);
        if (status != FV_OK && stream)
            return status;
    }
    return FV_OK;
}

fv_status fv_manager_keep_outputs(fv_manager *manager, const char *stream)
{
    g_autoptr(GPtrArray) streams = NULL;
    FV_TRY(choose(manager, stream, &streams));
    for (guint i = 0; i < streams->len; i++) {
        fv_stream *chosen = streams->pdata[i];
        chosen->is_service = chosen->inbox != NULL;
        for (size_t j = 0; j < chosen->graph->step_count; j++)
            chosen->nodes[j]->keeps_outputs = true;
    }
    return FV_OK;
}

fv_status fv_manager_on_step(fv_manager *manager, const char *stream, fv_step_fn callback,
                             void *user)
{
    g_autoptr(GPtrArray) streams = NULL;
    FV_TRY(choose(manager, stream, &streams));
    for (guint i = 0; i < streams->len; i++) {
        const fv_status status = fv_stream_observe(streams->pdata[i], callback, user);
        if (status != FV_OK && stream)
            return status;
    }
    return FV_OK;
}

static fv_status find_namesake(fv_manager *manager, const fv_pipeline *pipeline, size_t stream,
                               fv_stream **found)
{
    if (!pipeline->runnable || stream >= pipeline->graphs->len) {
        fv_fail(FV_INVALID, "the pipeline has no stream of that index that can be run");
        return FV_INVALID;
    }
    return find(manager, fv_pipeline_stream_name(pipeline, stream), found);
}

fv_status fv_manager_swap_steps(fv_manager *manager, const fv_pipeline *pipeline, size_t stream,
                                double timeout, void (*swapped)(void *user), void *user)
{
    g_autoptr(fv_stream) found = NULL;
    FV_TRY(find_namesake(manager, pipeline, stream, &found));
    return fv_stream_swap(found, pipeline, pipeline->graphs->pdata[stream], timeout, swapped, user);
}

fv_status fv_manager_renew(fv_manager *manager, const fv_pipeline *pipeline, size_t stream,
                           bool has_worked, bool *goes_on)
{
    g_autoptr(fv_stream) ended = NULL;
    FV_TRY(find_namesake(manager, pipeline, stream, &ended));
    if (fv_stream_read_statistics(ended).state < FV_STREAM_FINISHED)
        return fv_fail(FV_INVALID, "stream '%s' has not ended yet", ended->name);
    fv_stream *fresh = make_stream(pipeline, pipeline->graphs->pdata[stream]);
    fresh->has_worked = has_worked;
    *goes_on = fv_stream_inherit(fresh, ended);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&manager->lock);
    g_hash_table_replace(manager->streams, (char *)fresh->name, fresh);
    return FV_OK;
}

void fv_manager_mark_removed(fv_manager *manager, const char *stream)
{
    g_autoptr(fv_stream) found = NULL;
    if (find(manager, stream, &found) == FV_OK)
        found->removed = true;
}

/* Fills as much of the caller's struct as both sides know. */
static fv_status hand_over(void *theirs, const void *ours, size_t our_size)
{
    const size_t size = MIN(*(size_t *)theirs, our_size);
    if (size <= sizeof size)
        return fv_fail(FV_INVALID, "set struct_size before asking for statistics");
    memcpy((char *)theirs + sizeof size, (const char *)ours + sizeof size, size - sizeof size);
    return FV_OK;
}

fv_status fv_manager_statistics(fv_manager *manager, const char *stream,
                                fv_stream_statistics *statistics)
{
    g_autoptr(fv_stream) found = NULL;
    FV_TRY(find(manager, stream, &found));
    const fv_stream_statistics now = fv_stream_read_statistics(found);
    return hand_over(statistics, &now, sizeof now);
}

fv_status fv_manager_step_statistics(fv_manager *manager, const char *stream, size_t step,
                                     fv_step_statistics *statistics)
{
    g_autoptr(fv_stream) found = NULL;
    FV_TRY(find(manager, stream, &found));
    g_autoptr(GRWLockReaderLocker) reading = g_rw_lock_reader_locker_new(&found->steps_lock);
    if (step >= found->graph->step_count)
        return FV_END;
    fv_node *node = found->nodes[step];
    g_autofree char *outage = fv_node_outage(node);
    const fv_step_statistics now = {.name = node->step->name,
                                    .calls = node->calls,
                                    .dropped = node->dropped,
                                    .down = outage != NULL,
                                    .device = node->ran_on_cpu ? FV_CPU : node->step->device,
                                    .uploads = node->transfers.uploads,
                                    .uploaded_bytes = node->transfers.uploaded_bytes,
                                    .downloads = node->transfers.downloads,
                                    .downloaded_bytes = node->transfers.downloaded_bytes,
                                    .seconds = (double)node->busy_microseconds / G_USEC_PER_SEC};
    return hand_over(statistics, &now, sizeof now);
}

char *fv_manager_step_note(fv_manager *manager, const char *stream, size_t step)
{
    g_autoptr(fv_stream) found = NULL;
    if (find(manager, stream, &found) != FV_OK)
        return NULL;
    g_autoptr(GRWLockReaderLocker) reading = g_rw_lock_reader_locker_new(&found->steps_lock);
    if (step >= found->graph->step_count)
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&found->nodes[step]->lock);
    return g_strdup(found->nodes[step]->profile_note);
}

const fv_model *fv_manager_step_model(fv_manager *manager, const char *stream, size_t step)
{
    g_autoptr(fv_stream) found = NULL;
    if (find(manager, stream, &found) != FV_OK || step >= found->graph->step_count ||
        fv_stream_read_statistics(found).state != FV_STREAM_RUNNING)
        return NULL;
    return fv_item_at(found->nodes[step]->models, 0);
}

char *fv_manager_fault(fv_manager *manager, const char *stream)
{
    g_autoptr(fv_stream) found = NULL;
    return find(manager, stream, &found) == FV_OK ? fv_stream_fault(found) : NULL;
}
