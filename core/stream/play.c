#include "stream/play.h"

#include "graph/outputs.h"
#include "stream/assembly.h"
#include "stream/step_call.h"
#include "stream/swap.h"

/* In seconds. A stream that has run for the longest delay begins again with the shortest. */
static const double shortest_delay = 1, longest_delay = 60;

/* One for each GPU that the stream uses, shared by its steps there. */
static fv_status open_queues(const fv_stream *stream)
{
    for (size_t i = 0; i < stream->graph->step_count; i++) {
        fv_node *node = stream->nodes[i];
        const int32_t device = node->step->device;
        for (size_t j = 0; j < i && !node->queue; j++) {
            if (stream->nodes[j]->step->device == device)
                node->queue = fv_queue_ref(stream->nodes[j]->queue);
        }
        if (device != FV_CPU && !node->queue && fv_queue_new(device, &node->queue) != FV_OK)
            return fv_fail(FV_FAILED, "stream '%s': %s", stream->name, fv_error_message());
    }
    return FV_OK;
}

static fv_status start_nodes(fv_stream *stream, bool writers)
{
    for (size_t i = 0; i < stream->graph->step_count; i++) {
        if (fv_step_writes_files(stream->graph->steps[i]) == writers)
            FV_TRY(fv_retry_start(&stream->retries[i]));
    }
    return FV_OK;
}

/* Only once there is a packet, so that a run that yields nothing replaces no old results. */
static bool start_writers(fv_stream *stream)
{
    if (stream->writers_started)
        return true;
    fv_status status = stream->progress ? fv_progress_begin(stream->progress) : FV_OK;
    if (status == FV_OK)
        status = start_nodes(stream, true);
    fv_stream_handle_status(stream, status);
    return stream->writers_started = status == FV_OK;
}

/* Writers would have to choose between replacing and adding before the source knows its kind. And
 * `input` gives no frame only when it is woken. */
static bool is_idle(const fv_stream *stream, const fv_packet *packet,
                    const fv_frame_in_flight *in_flight)
{
    const bool too_early = !stream->writers_started && !stream->source->live;
    return (too_early || stream->inbox) && !in_flight->has_frame && packet->events->len == 0;
}

/* A frame that an earlier run has finished is wanted only by steps that remember it. */
static bool is_wanted(const fv_stream *stream, fv_frame_in_flight *in_flight)
{
    fv_progress *progress = stream->progress;
    in_flight->replayed = progress && fv_progress_count_packet(progress, in_flight->has_frame);
    return !in_flight->replayed || progress->replays;
}

/* Waits until no frame is in flight. False unless all that were read are done. */
static bool settle(fv_stream *stream, struct fv_frame_counts *done)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    while (stream->frames_in_flight > 0)
        g_cond_wait(&stream->changed, &stream->lock);
    *done = (struct fv_frame_counts){stream->statistics.frames, stream->statistics.failed};
    return !stream->abandoned_some && !stream->error;
}

static fv_status take_checkpoint_if_due(fv_stream *stream)
{
    if (!stream->progress || !stream->writers_started || !fv_progress_is_due(stream->progress))
        return FV_OK;
    const int64_t paused = g_get_monotonic_time();
    struct fv_frame_counts done;
    return settle(stream, &done) ? fv_progress_checkpoint(stream->progress, done, paused) : FV_OK;
}

static void note_interruption(fv_stream *stream)
{
    struct fv_frame_counts done;
    if (stream->progress && stream->cut_short && fv_progress_has_advanced(stream->progress) &&
        settle(stream, &done))
        fv_progress_note_interruption(stream->progress, done);
}

/* Reads one packet from the source and sends it on. False at the end. */
static bool read_packet(fv_stream *stream, fv_assembly *assembly)
{
    fv_node *source = stream->source;
    fv_frame_in_flight *in_flight = fv_in_flight_new(stream);
    if (!source->live)
        fv_in_flight_admit(in_flight);
    fv_packet *packet = fv_packet_new(stream->name);
    fv_stream_process(stream, source, packet, in_flight);
    bool goes_on = !packet->abandoned;
    if (goes_on && !is_idle(stream, packet, in_flight)) {
        goes_on = start_writers(stream);
        if (goes_on && is_wanted(stream, in_flight)) {
            fv_assembly_push(assembly, packet, in_flight);
            return true;
        }
    }
    in_flight->has_frame = false;
    fv_packet_free(packet);
    fv_in_flight_unref(in_flight);
    return goes_on;
}

/* Core's own: the last, or one for the last events of the steps that a swap took out. */
static void send_frameless(fv_stream *stream, fv_assembly *assembly, bool last)
{
    fv_frame_in_flight *in_flight = fv_in_flight_new(stream);
    if (!stream->source->live)
        fv_in_flight_admit(in_flight);
    fv_packet *packet = fv_packet_new(stream->name);
    packet->frame.skipped = true;
    packet->frame.last = last;
    packet->left_at = (double)g_get_monotonic_time() / G_USEC_PER_SEC;
    if (stream->source->live) {
        packet->frame.utc = (double)g_get_real_time() / G_USEC_PER_SEC;
        fv_stream_tell_outages(stream, packet);
    }
    if (!last)
        fv_stream_carry_events(stream, packet);
    fv_assembly_push(assembly, packet, in_flight);
}

static void mark_running(fv_stream *stream)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    stream->statistics.state = FV_STREAM_RUNNING;
    g_clear_pointer(&stream->restart_error, g_free);
    if (!stream->started_at)
        stream->started_at = g_get_monotonic_time();
}

static void dismantle(fv_stream *stream, fv_assembly *assembly)
{
    fv_assembly_end(assembly);
    g_mutex_lock(&stream->lock);
    while (stream->steps_ended < stream->graph->step_count)
        g_cond_wait(&stream->changed, &stream->lock);
    stream->steps_ended = 0;
    g_mutex_unlock(&stream->lock);
    fv_assembly_free(assembly);
}

/* Lets the frames in flight finish, and assembles the steps anew. The source stays open. */
static fv_status swap_steps(fv_stream *stream, fv_assembly **assembly)
{
    struct fv_frame_counts done;
    fv_assembly_flush(*assembly);
    settle(stream, &done);
    /* The events of abandoned frames wait in this assembly for the last packet. */
    if (stream->cut_short || fv_stream_error(stream))
        return FV_OK;
    stream->paused = true;
    dismantle(stream, g_steal_pointer(assembly));
    stream->paused = false;
    fv_stream_commit_swap(stream);
    FV_TRY(fv_assembly_new(stream, assembly));
    if (stream->carried_events->len > 0 && stream->writers_started)
        send_frameless(stream, *assembly, false);
    return FV_OK;
}

static fv_status read_all(fv_stream *stream)
{
    if (stream->progress)
        FV_TRY(fv_job_enter(stream->progress));
    FV_TRY(fv_gstreamer_start());
    FV_TRY(open_queues(stream));
    FV_TRY(start_nodes(stream, false));
    fv_assembly *assembly;
    FV_TRY(fv_assembly_new(stream, &assembly));
    mark_running(stream);

    fv_in_flight_count_streams(+1);
    /* A resumed stream has outputs to complete, even if no input is left. */
    if (stream->source->resume.next_file > 0)
        start_writers(stream);
    while (assembly && read_packet(stream, assembly)) {
        fv_stream_handle_status(stream, take_checkpoint_if_due(stream));
        if (stream->swap)
            fv_stream_handle_status(stream, swap_steps(stream, &assembly));
    }
    if (assembly && stream->writers_started) {
        note_interruption(stream);
        send_frameless(stream, assembly, true);
    }
    if (assembly)
        dismantle(stream, assembly);
    fv_in_flight_count_streams(-1);
    return FV_OK;
}

/* What has never worked may be a mistake in the pipeline file. What has is always worth a try. */
static bool is_worth_restarting(fv_stream *stream)
{
    bool allowed = stream->graph->restarts && stream->source->live;
    for (size_t i = 0; i < stream->graph->step_count; i++)
        allowed &= !stream->nodes[i]->forbids_restart;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    return allowed && stream->error && !stream->source_ended && !stream->cut_short &&
           (stream->statistics.frames > 0 || stream->has_worked);
}

/* False, with the error still in place, if the stream is drained or stopped meanwhile. */
static bool wait_to_restart(fv_stream *stream, double delay)
{
    fv_log(FV_LOG_WARNING, "stream '%s' restarts in %g s", stream->name, delay);
    for (size_t i = 0; i < stream->graph->step_count; i++) {
        fv_node_reset(stream->nodes[i]);
        g_clear_pointer(&stream->nodes[i]->queue, fv_queue_unref);
    }
    /* Before the last look at `cut_short`, so that no request to stop is undone. */
    stream->source->stopping = false;
    const int64_t deadline = fv_deadline(delay);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    stream->statistics.state = FV_STREAM_STARTING;
    stream->statistics.restarts++;
    g_free(stream->restart_error);
    stream->restart_error = g_strdup(stream->error);
    while (!stream->cut_short && fv_wait_until(&stream->changed, &stream->lock, deadline))
        continue;
    if (stream->cut_short)
        return false;
    g_free(stream->restart_reason);
    stream->restart_reason = g_steal_pointer(&stream->error);
    stream->first_index = stream->next_index;
    stream->writers_started = false;
    return true;
}

void fv_stream_conclude(fv_stream *stream)
{
    const fv_node *source = stream->source;
    for (size_t i = 0; i < stream->graph->step_count; i++)
        fv_retry_give_up(&stream->retries[i]);
    g_mutex_lock(&stream->lock);
    stream->statistics.interrupted = stream->cut_short && !source->live &&
                                     !source->on_live_stream && !stream->inbox &&
                                     (!stream->source_ended || stream->abandoned_some);
    const bool whole = !stream->statistics.interrupted && !stream->error;
    const struct fv_frame_counts done = {stream->statistics.frames, stream->statistics.failed};
    g_mutex_unlock(&stream->lock);
    if (stream->progress)
        fv_stream_handle_status(stream, fv_job_leave(stream->progress, whole, done));
    if (stream->inbox)
        fv_bounded_queue_discard(stream->inbox);
    g_mutex_lock(&stream->lock);
    stream->statistics.state = stream->error ? FV_STREAM_FAILED : FV_STREAM_FINISHED;
    if (stream->started_at)
        stream->statistics.seconds =
            (double)(g_get_monotonic_time() - stream->started_at) / G_USEC_PER_SEC;
    g_clear_pointer(&stream->restart_error, g_free);
    if (stream->outbox)
        fv_bounded_queue_close(stream->outbox);
    g_cond_broadcast(&stream->changed);
    g_mutex_unlock(&stream->lock);
}

void *fv_stream_play(void *data)
{
    g_autoptr(fv_stream) stream = data;
    double delay = 0;
    do {
        const int64_t steady = fv_deadline(longest_delay);
        fv_stream_handle_status(stream, read_all(stream));
        for (size_t i = stream->graph->step_count; i-- > 0;)
            fv_node_stop(stream->nodes[i]);
        delay = g_get_monotonic_time() > steady ? shortest_delay
                                                : CLAMP(2 * delay, shortest_delay, longest_delay);
    } while (is_worth_restarting(stream) && wait_to_restart(stream, delay));
    fv_stream_conclude(stream);
    return NULL;
}
