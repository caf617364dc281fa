#include "stream/swap.h"

#include "base/properties.h"
#include "data/meta.h"
#include "graph/compare.h"
#include "graph/outputs.h"
#include "stream/ends.h"
#include "stream/in_flight.h"

#include <fovea/coded.h>
#include <fovea/notify.h>

#include <string.h>

enum {
    MAX_SWAPS = 500, /* each keeps a pipeline in memory until the stream ends */
};

struct fv_swap {
    fv_pipeline *pipeline;
    const fv_graph *graph;
    fv_node **nodes;   /* for each of its steps: one of the stream's, or a new one */
    fv_retry *retries; /* the same; filled in only for the new ones */
    void (*swapped)(void *user);
    void *user;

    /* Under the stream's lock. */
    bool done;
    char *error;
};

static bool is_new(const struct fv_swap *swap, size_t index)
{
    return swap->retries[index].node != NULL;
}

static bool is_kept(const struct fv_swap *swap, const fv_node *node)
{
    for (size_t i = 0; i < swap->graph->step_count; i++) {
        if (swap->nodes[i] == node)
            return true;
    }
    return false;
}

/* Its output can be opened only once the step that it replaces has closed it. */
static bool has_output(const fv_step *step)
{
    return (step->plugin->flags & FV_SINK) || step->is_sink || fv_step_writes_files(step);
}

static fv_node *find_namesake(const fv_stream *stream, const fv_step *step)
{
    for (size_t i = 0; i < stream->graph->step_count; i++) {
        if (fv_step_same_kind(stream->nodes[i]->step, step))
            return stream->nodes[i];
    }
    return NULL;
}

static fv_node *find_unchanged(const fv_stream *stream, const fv_step *step)
{
    fv_node *node = find_namesake(stream, step);
    return node && fv_step_same_settings(node->step, step) ? node : NULL;
}

bool fv_stream_inherit(fv_stream *stream, const fv_stream *ended)
{
    if (!ended->source->on_live_stream && ended->next_index > 0)
        return false;
    for (size_t i = 0; i < stream->graph->step_count; i++) {
        const fv_node *namesake = find_namesake(ended, stream->graph->steps[i]);
        if (namesake)
            memcpy(stream->nodes[i]->totals, namesake->totals, sizeof namesake->totals);
    }
    return true;
}

/* A step that hides things learns at its start who detects what; one that runs a model, which
 * labels and scores its readers want. */
static bool knew_old_graph(const fv_stream *stream, const fv_graph *graph, const fv_step *step)
{
    bool knew = step->plugin->flags & FV_REPLACES_SOURCE;
    for (size_t i = step->index + 1; i < graph->step_count; i++) {
        const fv_step *reader = graph->steps[i];
        for (const fv_step **maker = reader->tensor_steps; maker && *maker; maker++)
            knew |= *maker == step && !find_unchanged(stream, reader);
    }
    return knew;
}

static fv_node *find_heir(const fv_stream *stream, const fv_graph *graph, const fv_step *step)
{
    if (step->index > 0 && knew_old_graph(stream, graph, step))
        return NULL;
    fv_node *namesake = find_namesake(stream, step);
    /* Models are loaded only at a start. */
    const bool adapts =
        namesake && step->plugin->reconfigure && step->index > 0 && namesake->models->len == 0;
    return adapts ? namesake : find_unchanged(stream, step);
}

/* Otherwise a recorder might hold frames from before, which a new mask has not covered. */
static bool hides_the_same(const fv_stream *stream, const fv_graph *graph)
{
    int unmatched = 0;
    for (size_t i = 0; i < stream->graph->step_count; i++)
        unmatched += (stream->graph->steps[i]->plugin->flags & FV_REPLACES_SOURCE) != 0;
    for (size_t i = 0; i < graph->step_count; i++) {
        const fv_node *before = find_namesake(stream, graph->steps[i]);
        const fv_node after = {.graph = graph, .step = graph->steps[i]};
        if (before && g_strcmp0(fv_node_missed_hider(before), fv_node_missed_hider(&after)) != 0)
            return false;
        if (!(graph->steps[i]->plugin->flags & FV_REPLACES_SOURCE))
            continue;
        if (!find_unchanged(stream, graph->steps[i]))
            return false;
        unmatched--;
    }
    return unmatched == 0;
}

static bool takes_restart(const fv_stream *stream, const struct fv_swap *swap)
{
    const fv_step *source = swap->graph->steps[0];
    bool restart = swap->nodes[0] != stream->source || !hides_the_same(stream, swap->graph) ||
                   swap->graph->restarts != stream->graph->restarts ||
                   (source->gives_coded && !fv_node_coded_is_wanted(stream->source)) ||
                   stream->pipelines->len > MAX_SWAPS;
    for (size_t i = 0; i < stream->graph->step_count; i++)
        restart |= (stream->graph->steps[i]->plugin->flags & FV_APPLICATION) &&
                   !is_kept(swap, stream->nodes[i]);
    for (size_t i = 0; i < swap->graph->step_count; i++)
        restart |= is_new(swap, i) && (swap->graph->steps[i]->plugin->flags & FV_APPLICATION);
    return restart;
}

static void plan(fv_stream *stream, struct fv_swap *swap)
{
    const fv_graph *graph = swap->graph;
    swap->nodes = g_new(fv_node *, graph->step_count);
    swap->retries = g_new0(fv_retry, graph->step_count);
    for (size_t i = 0; i < graph->step_count; i++) {
        swap->nodes[i] = find_heir(stream, graph, graph->steps[i]);
        if (swap->nodes[i])
            continue;
        fv_node *node = fv_node_new(swap->pipeline, graph, graph->steps[i], stream);
        node->stream = stream->name;
        node->on_live_stream = stream->source->on_live_stream;
        node->keeps_outputs = stream->source->keeps_outputs;
        swap->nodes[i] = swap->retries[i].node = node;
    }
}

static bool is_running(const fv_stream *stream)
{
    return stream->statistics.state == FV_STREAM_RUNNING && !stream->error && !stream->cut_short &&
           !stream->source_ended;
}

static fv_status not_running(const fv_stream *stream)
{
    return fv_fail(FV_END, "stream '%s' is not running", stream->name);
}

/* A stream's queues last as long as it runs without a fault. */
static fv_status share_queues(fv_stream *stream, const struct fv_swap *swap, int64_t *restarts)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    if (!is_running(stream))
        return not_running(stream);
    *restarts = stream->statistics.restarts;
    for (size_t i = 0; i < swap->graph->step_count; i++) {
        fv_node *node = swap->nodes[i];
        for (size_t j = 0; j < stream->graph->step_count && !node->queue; j++) {
            if (is_new(swap, i) && stream->nodes[j]->step->device == node->step->device)
                node->queue = fv_queue_ref(stream->nodes[j]->queue);
        }
        if (node->step->device != FV_CPU && !node->queue)
            return fv_fail(FV_END, "stream '%s' would move to another device", stream->name);
    }
    return FV_OK;
}

static fv_status start_new_steps(const struct fv_swap *swap)
{
    for (size_t i = 0; i < swap->graph->step_count; i++) {
        if (is_new(swap, i) && !has_output(swap->graph->steps[i]) &&
            fv_node_start(swap->nodes[i]) != FV_OK)
            return FV_FAILED;
    }
    return FV_OK;
}

static fv_status await_commit(fv_stream *stream, struct fv_swap *swap, int64_t restarts,
                              int64_t deadline)
{
    g_mutex_lock(&stream->lock);
    const bool same_run = is_running(stream) && stream->statistics.restarts == restarts;
    stream->swap = same_run ? swap : NULL;
    g_mutex_unlock(&stream->lock);
    if (!same_run)
        return not_running(stream);
    fv_stream_wake_input(stream);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    while (stream->swap && is_running(stream) && stream->statistics.restarts == restarts &&
           fv_wait_until(&stream->changed, &stream->lock, deadline))
        continue;
    if (atomic_exchange(&stream->swap, NULL))
        return is_running(stream) && stream->statistics.restarts == restarts
                   ? fv_fail(FV_TIMEOUT, "stream '%s' is too busy to pause; try again",
                             stream->name)
                   : not_running(stream);
    while (!swap->done)
        g_cond_wait(&stream->changed, &stream->lock);
    return swap->error ? fv_fail(FV_FAILED, "%s", swap->error) : FV_OK;
}

static fv_status prepare_and_commit(fv_stream *stream, struct fv_swap *swap, double timeout)
{
    if (stream->progress || takes_restart(stream, swap))
        return fv_fail(FV_END, "stream '%s' has to restart for this change", stream->name);
    int64_t restarts = 0;
    FV_TRY(share_queues(stream, swap, &restarts));
    FV_TRY(start_new_steps(swap));
    return await_commit(stream, swap, restarts, fv_deadline(timeout));
}

static void discard(fv_retry *retry)
{
    fv_node_stop(retry->node);
    fv_retry_give_up(retry);
    fv_node_free(retry->node);
}

fv_status fv_stream_swap(fv_stream *stream, const fv_pipeline *pipeline, const fv_graph *graph,
                         double timeout, void (*swapped)(void *user), void *user)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->swapping);
    g_autoptr(fv_pipeline) own = fv_pipeline_ref(pipeline);
    struct fv_swap swap = {.pipeline = own, .graph = graph, .swapped = swapped, .user = user};
    plan(stream, &swap);
    const fv_status status = prepare_and_commit(stream, &swap, timeout);
    if (status == FV_OK)
        return status;
    g_autofree char *error = g_strdup(fv_error_message());
    for (size_t i = graph->step_count; i-- > 0;) {
        if (is_new(&swap, i))
            discard(&swap.retries[i]);
    }
    g_free(swap.nodes);
    g_free(swap.retries);
    g_free(swap.error);
    return fv_fail(status, "%s", error);
}

static bool is_started(const fv_stream *stream, const fv_step *step)
{
    return stream->writers_started || !fv_step_writes_files(step);
}

/* Ends the outputs that go, or else the other steps that go, as the end of the stream would. */
static void retire(fv_stream *stream, const struct fv_swap *swap, bool outputs)
{
    fv_frame_in_flight *in_flight = fv_in_flight_new(stream);
    g_autoptr(fv_packet) packet = fv_packet_new(stream->name);
    packet->frame.skipped = packet->frame.last = true;
    packet->frame.utc = stream->source->live ? (double)g_get_real_time() / G_USEC_PER_SEC : 0;
    packet->in_flight = in_flight;
    for (size_t i = 0; i < stream->graph->step_count; i++) {
        fv_node *node = stream->nodes[i];
        if (is_kept(swap, node) || has_output(node->step) != outputs ||
            !is_started(stream, node->step))
            continue;
        if (fv_retry_process(&stream->retries[i], packet) == FV_FAILED ||
            fv_node_drain(node) == FV_FAILED)
            fv_log(FV_LOG_WARNING, "%s", fv_error_message());
        fv_node_stop(node);
    }
    packet->in_flight = NULL;
    fv_in_flight_unref(in_flight);
    g_ptr_array_extend_and_steal(stream->carried_events, packet->events);
    packet->events = fv_meta_list_new();
    for (size_t i = 0; i < stream->graph->step_count; i++) {
        if (!is_kept(swap, stream->nodes[i]) && has_output(stream->nodes[i]->step) == outputs)
            fv_retry_give_up(&stream->retries[i]);
    }
}

/* A new output that cannot be opened is a mistake, and no outage to sit out. */
static fv_status start_outputs(const fv_stream *stream, const struct fv_swap *swap)
{
    for (size_t i = 0; i < swap->graph->step_count; i++) {
        const fv_step *step = swap->graph->steps[i];
        if (is_new(swap, i) && has_output(step) && is_started(stream, step))
            FV_TRY(fv_node_start(swap->nodes[i]));
    }
    return FV_OK;
}

static void restore_outputs(fv_stream *stream, const struct fv_swap *swap)
{
    for (size_t i = 0; i < swap->graph->step_count; i++) {
        if (!is_new(swap, i) || !has_output(swap->graph->steps[i]))
            continue;
        fv_node_stop(swap->nodes[i]);
        fv_retry_give_up(&swap->retries[i]);
    }
    for (size_t i = 0; i < stream->graph->step_count; i++) {
        fv_node *node = stream->nodes[i];
        if (is_kept(swap, node) || !has_output(node->step) || !is_started(stream, node->step))
            continue;
        fv_node_reset(node);
        fv_stream_handle_status(stream, fv_retry_start(&stream->retries[i]));
    }
}

static void reconfigure(fv_node *node)
{
    const fv_step *step = node->step;
    fv_properties_copy(&step->plugin->properties, step->state, node->state);
    if (node->running)
        step->plugin->reconfigure(node, node->state);
}

static void install(fv_stream *stream, const struct fv_swap *swap)
{
    const fv_graph *graph = swap->graph;
    const size_t old_count = stream->graph->step_count;
    g_autofree fv_node **old_nodes = stream->nodes;
    g_autofree fv_retry *old_retries = stream->retries;
    g_autofree struct fv_told_outage *old_outages = stream->outages;
    stream->outages = g_new0(struct fv_told_outage, graph->step_count);
    stream->retries = swap->retries;
    g_autoptr(GPtrArray) changed = g_ptr_array_new();

    g_rw_lock_writer_lock(&stream->steps_lock);
    for (size_t i = 0; i < graph->step_count; i++) {
        fv_node *node = swap->nodes[i];
        if (is_new(swap, i))
            continue;
        stream->retries[i] = old_retries[node->step->index];
        stream->outages[i] = old_outages[node->step->index];
        old_nodes[node->step->index] = NULL;
        if (!fv_step_same_settings(node->step, graph->steps[i]))
            g_ptr_array_add(changed, node);
        node->graph = graph;
        node->step = graph->steps[i];
    }
    stream->graph = graph;
    stream->nodes = swap->nodes;
    g_rw_lock_writer_unlock(&stream->steps_lock);
    /* Only now, since a plugin may call what takes the stream's lock, which readers take first. */
    for (guint i = 0; i < changed->len; i++)
        reconfigure(changed->pdata[i]);

    g_ptr_array_add(stream->pipelines, fv_pipeline_ref(swap->pipeline));
    for (size_t i = 0; i < old_count; i++)
        g_clear_pointer(&old_nodes[i], fv_node_free);
}

static fv_status commit(fv_stream *stream, const struct fv_swap *swap)
{
    /* The source may have learnt meanwhile whether it is live. */
    for (size_t i = 0; i < swap->graph->step_count; i++)
        swap->nodes[i]->on_live_stream = stream->source->on_live_stream;
    retire(stream, swap, true);
    if (start_outputs(stream, swap) != FV_OK) {
        g_autofree char *error = g_strdup(fv_error_message());
        restore_outputs(stream, swap);
        return fv_fail(FV_FAILED, "%s", error);
    }
    retire(stream, swap, false);
    install(stream, swap);
    swap->swapped(swap->user);
    return FV_OK;
}

void fv_stream_commit_swap(fv_stream *stream)
{
    g_mutex_lock(&stream->lock);
    struct fv_swap *swap = is_running(stream) ? atomic_exchange(&stream->swap, NULL) : NULL;
    g_mutex_unlock(&stream->lock);
    if (!swap)
        return;
    char *error = commit(stream, swap) == FV_OK ? NULL : g_strdup(fv_error_message());
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    swap->error = error;
    swap->done = true;
    g_cond_broadcast(&stream->changed);
}
