#include "stream/control.h"

#include "job/resume_state.h"
#include "stream/play.h"
#include "stream/step_call.h"

fv_status fv_stream_observe(fv_stream *stream, fv_step_fn callback, void *user)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    if (stream->statistics.state != FV_STREAM_NEW)
        return fv_fail(FV_INVALID, "stream '%s' has started; set its callback before that",
                       stream->name);
    stream->on_step = callback;
    stream->on_step_user = user;
    return FV_OK;
}

fv_status fv_stream_set_part(fv_stream *stream, const fv_part *part)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    if (stream->statistics.state != FV_STREAM_NEW || stream->progress ||
        stream->source->resume.files)
        return fv_fail(FV_INVALID, "stream '%s' has started, or has been given its work",
                       stream->name);
    return fv_nodes_set_part(stream->nodes, part);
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
                       stream->name);
    g_autoptr(GError) error = NULL;
    g_mutex_lock(&stream->lock);
    stream->thread =
        g_thread_try_new("fovea-stream", fv_stream_play, fv_stream_ref(stream), &error);
    g_mutex_unlock(&stream->lock);
    if (!error)
        return FV_OK;
    fv_stream_handle_status(stream,
                            fv_fail(FV_FAILED, "stream '%s': %s", stream->name, error->message));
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
    if (stream->progress)
        fv_job_cancel(stream->progress);
}

void fv_stream_drain(fv_stream *stream)
{
    cut_short(stream);
    if (claim(stream))
        fv_stream_conclude(stream);
    else if (stream->inbox)
        fv_bounded_queue_close(stream->inbox);
    else
        fv_node_interrupt(stream->source);
}

void fv_stream_stop(fv_stream *stream)
{
    cut_short(stream);
    g_rw_lock_reader_lock(&stream->steps_lock);
    for (size_t i = 0; i < stream->graph->step_count; i++)
        fv_node_interrupt(stream->nodes[i]);
    g_rw_lock_reader_unlock(&stream->steps_lock);
    /* Here, and not only at the end, so that a stuck plugin keeps no waiting ticket with it. */
    if (stream->inbox)
        fv_bounded_queue_discard(stream->inbox);
    fv_in_flight_abandon_tickets(stream);
    if (claim(stream))
        fv_stream_conclude(stream);
}

static fv_status not_ended(fv_stream *stream)
{
    const char *name = stream->name, *stuck = fv_stream_stuck_step(stream);
    return stuck ? fv_fail(FV_TIMEOUT, "stream '%s' has not ended: it is stuck in step '%s'", name,
                           stuck)
                 : fv_fail(FV_TIMEOUT, "stream '%s' has not ended yet", name);
}

fv_status fv_stream_wait(fv_stream *stream, int64_t deadline)
{
    const char *name = stream->name;
    if (fv_stream_is_calling(stream))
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
