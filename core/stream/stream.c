#include "stream/stream.h"

#include "data/meta.h"
#include "job/state_file.h"

#include <fovea/notify.h>

/* Seconds in one call that make a step count as stuck; and once it has been asked to stop. */
#define LONGEST_CALL 30.0
#define LONGEST_LAST_CALL 0.25

fv_stream *fv_stream_new(const fv_pipeline *pipeline, const fv_graph *graph)
{
    fv_stream *stream = g_atomic_rc_box_new0(fv_stream);
    stream->name = graph->name;
    stream->pipelines = g_ptr_array_new_with_free_func((GDestroyNotify)fv_pipeline_unref);
    g_ptr_array_add(stream->pipelines, fv_pipeline_ref(pipeline));
    stream->carried_events = fv_meta_list_new();
    stream->graph = graph;
    stream->nodes = g_new(fv_node *, graph->step_count);
    stream->retries = g_new0(fv_retry, graph->step_count);
    stream->outages = g_new0(struct fv_told_outage, graph->step_count);
    for (size_t i = 0; i < graph->step_count; i++) {
        stream->nodes[i] = fv_node_new(stream->pipelines->pdata[0], graph, graph->steps[i], stream);
        stream->retries[i].node = stream->nodes[i];
    }
    stream->source = stream->nodes[0];
    return stream;
}

fv_stream *fv_stream_ref(fv_stream *stream)
{
    return g_atomic_rc_box_acquire(stream);
}

static void clear_stream(void *data)
{
    fv_stream *stream = data;
    fv_progress_free(stream->progress);
    fv_bounded_queue_free(stream->inbox);
    fv_bounded_queue_free(stream->outbox);
    for (size_t i = 0; i < stream->graph->step_count; i++) {
        if (stream->removed)
            fv_node_delete_folders(stream->nodes[i]);
        fv_node_free(stream->nodes[i]);
    }
    g_clear_pointer(&stream->thread, g_thread_unref);
    g_free(stream->nodes);
    g_free(stream->retries);
    g_ptr_array_unref(stream->carried_events);
    g_free(stream->outages);
    g_free(stream->restart_reason);
    g_free(stream->restart_error);
    g_free(stream->error);
    g_mutex_clear(&stream->lock);
    g_cond_clear(&stream->changed);
    g_rw_lock_clear(&stream->steps_lock);
    g_mutex_clear(&stream->swapping);
    g_ptr_array_unref(stream->pipelines);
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

void fv_stream_handle_status(fv_stream *stream, fv_status status)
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
    fv_node_interrupt(stream->source);
}

/* The last one, since those before may only be waiting for it. A source waits for its input. */
const char *fv_stream_stuck_step(fv_stream *stream)
{
    g_autoptr(GRWLockReaderLocker) locker = g_rw_lock_reader_locker_new(&stream->steps_lock);
    for (size_t i = stream->graph->step_count; i-- > 0;) {
        const fv_node *node = stream->nodes[i];
        const double longest = node->stopping ? LONGEST_LAST_CALL : LONGEST_CALL;
        if ((i > 0 || node->stopping) && fv_node_stall(node) > longest)
            return node->step->name;
    }
    return NULL;
}

fv_stream_statistics fv_stream_read_statistics(fv_stream *stream)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    fv_stream_statistics statistics = stream->statistics;
    statistics.stuck_step = fv_stream_stuck_step(stream);
    if (stream->progress) {
        statistics.earlier_frames = stream->progress->earlier.frames;
        statistics.earlier_failed = stream->progress->earlier.failed;
    }
    statistics.expected_frames = stream->source->expected_frames;
    statistics.left_out = stream->source->left_out;
    statistics.lost_packets = stream->source->lost_packets;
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
    g_autoptr(GRWLockReaderLocker) locker = g_rw_lock_reader_locker_new(&stream->steps_lock);
    for (size_t i = 0; !fault && i < stream->graph->step_count; i++)
        fault = fv_node_outage(stream->nodes[i]);
    return fault;
}

void fv_node_ask_for_values(fv_node *node)
{
    fv_stream *stream = node->host;
    if (stream)
        stream->value_requests++;
}

int32_t fv_node_value_requests(const fv_node *node)
{
    const fv_stream *stream = node->host;
    return stream ? stream->value_requests : 0;
}

bool fv_node_is_removed(const fv_node *node)
{
    const fv_stream *stream = node->host;
    return stream && stream->removed;
}
