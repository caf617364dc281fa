#include "stream/stream.h"

#include "stream/ends.h"
#include "stream/job.h"

/* Seconds in one call that make a step count as stuck; and once it has been asked to stop. */
#define LONGEST_CALL 30.0
#define LONGEST_LAST_CALL 0.25

/* Set while this thread is inside one of a stream's plugins or callbacks. */
static _Thread_local const fv_stream *serving;

fv_stream *fv_stream_new(const fv_pipeline *pipeline, const fv_graph *graph)
{
    fv_stream *stream = g_atomic_rc_box_new0(fv_stream);
    stream->pipeline = fv_pipeline_ref(pipeline);
    stream->graph = graph;
    stream->nodes = g_new(fv_node *, graph->step_count);
    stream->retries = g_new0(fv_retry, graph->step_count);
    stream->states = g_new0(fv_state_file *, graph->step_count);
    stream->outages = g_new0(struct fv_told_outage, graph->step_count);
    for (size_t i = 0; i < graph->step_count; i++) {
        stream->nodes[i] = fv_node_new(stream->pipeline, graph, graph->steps[i], stream);
        stream->retries[i].node = stream->nodes[i];
    }
    stream->inbox = fv_inbox_for(graph);
    stream->outbox = fv_outbox_for(graph);
    stream->statistics.takes_input = stream->inbox != NULL;
    stream->statistics.gives_results = stream->outbox != NULL;
    return stream;
}

fv_stream *fv_stream_ref(fv_stream *stream)
{
    return g_atomic_rc_box_acquire(stream);
}

static void clear_stream(void *data)
{
    fv_stream *stream = data;
    fv_job_free_progress(stream);
    fv_mailbox_free(stream->inbox);
    fv_mailbox_free(stream->outbox);
    for (size_t i = 0; i < stream->graph->step_count; i++)
        fv_node_free(stream->nodes[i]);
    g_clear_pointer(&stream->thread, g_thread_unref);
    g_free(stream->nodes);
    g_free(stream->retries);
    g_free(stream->states);
    g_free(stream->outages);
    g_free(stream->restart_reason);
    g_free(stream->restart_error);
    g_free(stream->error);
    g_mutex_clear(&stream->lock);
    g_cond_clear(&stream->changed);
    fv_pipeline_unref(stream->pipeline);
}

void fv_stream_unref(fv_stream *stream)
{
    if (stream)
        g_atomic_rc_box_release_full(stream, clear_stream);
}

const char *fv_stream_error(fv_stream *stream)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    return stream->error;
}

void fv_stream_heed(fv_stream *stream, fv_status status)
{
    if (status == FV_OK)
        return;
    g_mutex_lock(&stream->lock);
    const bool first_error = status != FV_END && !stream->error;
    if (first_error)
        stream->error = g_strdup(fv_error_message());
    stream->source_ended |= !stream->error && !stream->cut_short;
    g_mutex_unlock(&stream->lock);
    if (first_error)
        fv_log(FV_LOG_ERROR, "%s", fv_error_message());
    fv_node_interrupt(stream->nodes[0]);
}

static double now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static void report_step(const fv_stream *stream, const fv_step *step, fv_packet *packet,
                        double began)
{
    const fv_step_report report = {.step = step->name,
                                   .plugin = step->plugin->name,
                                   .index = step->index,
                                   .last = step->reader_count == 0,
                                   .called = packet->last_called == step,
                                   .packet = packet,
                                   .arrived = step->input_count ? packet->left_at : began,
                                   .began = began,
                                   .ended = now()};
    stream->on_step(&report, stream->on_step_user);
    packet->left_at = now();
}

/* Core's part in what a source made. */
static void stamp(fv_stream *stream, fv_packet *packet, fv_flight *flight)
{
    fv_frame *frame = &packet->frame;
    flight->has_frame = packet->source || !frame->skipped;
    if (flight->has_frame) {
        frame->index = frame->index < 0 ? stream->next_index : stream->first_index + frame->index;
        frame->discontinuity |= stream->next_index > 0 && stream->next_index == stream->first_index;
        stream->next_index = frame->index + 1;
    }
    /* A source that has had no answer yet can't tell whether it is live. */
    const bool live = stream->nodes[0]->live || stream->next_index == 0;
    if (live || !flight->has_frame)
        frame->utc = (double)g_get_real_time() / G_USEC_PER_SEC;
    if (live != stream->nodes[0]->on_live_stream) {
        for (size_t i = 0; i < stream->graph->step_count; i++)
            stream->nodes[i]->on_live_stream = live;
    }
    if (live)
        fv_stream_tell_outages(stream, packet);
}

void fv_stream_process(fv_stream *stream, fv_node *node, fv_packet *packet, fv_flight *flight)
{
    serving = stream;
    packet->flight = flight;
    const double began = now();
    fv_retry *retry = &stream->retries[node->step->index];
    fv_status status = FV_OK;
    if (flight->replayed && (node->step->plugin->flags & FV_RESUMABLE))
        fv_node_pass(node, packet);
    else
        status = fv_retry_process(retry, packet);
    packet->flight = NULL;
    if (packet->frame.last && retry->down && fv_node_concerns(node, packet))
        flight->unwritten = true;
    if (node == stream->nodes[0] && !packet->abandoned)
        stamp(stream, packet, flight);
    if (stream->on_step && !packet->abandoned)
        report_step(stream, node->step, packet, began);
    serving = NULL;
    fv_stream_heed(stream, status);
}

fv_status fv_stream_observe(fv_stream *stream, fv_step_fn callback, void *user)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    if (stream->statistics.state != FV_STREAM_NEW)
        return fv_fail(FV_INVALID, "stream '%s' has started; set its callback before that",
                       stream->graph->name);
    stream->on_step = callback;
    stream->on_step_user = user;
    return FV_OK;
}

void fv_stream_end_step(fv_stream *stream, fv_node *node)
{
    fv_stream_heed(stream, fv_node_drain(node));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    stream->steps_ended++;
    g_cond_broadcast(&stream->changed);
}

/* True for the one caller that takes the stream out of its new state. */
static bool claim(fv_stream *stream)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    const bool is_new = stream->statistics.state == FV_STREAM_NEW;
    if (is_new)
        stream->statistics.state = FV_STREAM_STARTING;
    return is_new;
}

fv_status fv_stream_start(fv_stream *stream)
{
    if (!claim(stream))
        return fv_fail(FV_INVALID,
                       "stream '%s' was started or stopped before; to run it again, remove it and "
                       "add it anew",
                       stream->graph->name);
    g_autoptr(GError) error = NULL;
    g_mutex_lock(&stream->lock);
    stream->thread =
        g_thread_try_new("fovea-stream", fv_stream_play, fv_stream_ref(stream), &error);
    g_mutex_unlock(&stream->lock);
    if (!error)
        return FV_OK;
    fv_stream_heed(stream,
                   fv_fail(FV_FAILED, "stream '%s': %s", stream->graph->name, error->message));
    fv_stream_conclude(stream);
    fv_stream_unref(stream);
    return FV_FAILED;
}

static void cut_short(fv_stream *stream)
{
    g_mutex_lock(&stream->lock);
    stream->cut_short = true;
    g_cond_broadcast(&stream->changed);
    g_mutex_unlock(&stream->lock);
    fv_job_wake(stream);
}

void fv_stream_drain(fv_stream *stream)
{
    cut_short(stream);
    if (claim(stream))
        fv_stream_conclude(stream);
    else if (stream->inbox)
        fv_mailbox_close(stream->inbox);
    else
        fv_node_interrupt(stream->nodes[0]);
}

void fv_stream_stop(fv_stream *stream)
{
    cut_short(stream);
    for (size_t i = 0; i < stream->graph->step_count; i++)
        fv_node_interrupt(stream->nodes[i]);
    /* Here, and not only at the end, so that a stuck plugin keeps no waiting ticket with it. */
    if (stream->inbox)
        fv_mailbox_discard(stream->inbox);
    fv_flight_abandon_tickets(stream);
    if (claim(stream))
        fv_stream_conclude(stream);
}

/* The last one, since those before may only be waiting for it. A source waits for its input. */
static const char *find_stuck_step(const fv_stream *stream)
{
    for (size_t i = stream->graph->step_count; i-- > 0;) {
        const fv_node *node = stream->nodes[i];
        const double longest = node->stopping ? LONGEST_LAST_CALL : LONGEST_CALL;
        if ((i > 0 || node->stopping) && fv_node_stall(node) > longest)
            return node->step->name;
    }
    return NULL;
}

static fv_status not_ended(const fv_stream *stream)
{
    const char *name = stream->graph->name, *stuck = find_stuck_step(stream);
    return stuck ? fv_fail(FV_TIMEOUT, "stream '%s' has not ended: it is stuck in step '%s'", name,
                           stuck)
                 : fv_fail(FV_TIMEOUT, "stream '%s' has not ended yet", name);
}

fv_status fv_stream_wait(fv_stream *stream, int64_t deadline)
{
    const char *name = stream->graph->name;
    if (serving == stream)
        return fv_fail(FV_TIMEOUT, "stream '%s' cannot end while its own callback waits", name);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    if (stream->statistics.state == FV_STREAM_NEW)
        return fv_fail(FV_INVALID, "stream '%s' has not been started", name);
    while (stream->statistics.state < FV_STREAM_FINISHED) {
        if (!fv_wait_until(&stream->changed, &stream->lock, deadline))
            return not_ended(stream);
    }
    /* Or else that thread might be the one to free the application's images, and too late. */
    if (stream->thread)
        g_thread_join(g_steal_pointer(&stream->thread));
    return stream->error ? fv_fail(FV_FAILED, "%s", stream->error) : FV_OK;
}

fv_stream_statistics fv_stream_read_statistics(fv_stream *stream)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    fv_stream_statistics statistics = stream->statistics;
    statistics.stuck_step = find_stuck_step(stream);
    statistics.expected_frames = stream->nodes[0]->expected_frames;
    statistics.restarting = stream->restart_error != NULL;
    if (statistics.state < FV_STREAM_FINISHED && stream->started_at)
        statistics.seconds = (double)(g_get_monotonic_time() - stream->started_at) / G_USEC_PER_SEC;
    return statistics;
}

char *fv_stream_fault(fv_stream *stream)
{
    g_mutex_lock(&stream->lock);
    char *fault = g_strdup(stream->error ? stream->error : stream->restart_error);
    g_mutex_unlock(&stream->lock);
    for (size_t i = 0; !fault && i < stream->graph->step_count; i++)
        fault = fv_node_outage(stream->nodes[i]);
    return fault;
}
