#include "stream/step_call.h"

#include "data/meta.h"
#include "job/fingerprint.h"

static _Thread_local const fv_stream *serving;

bool fv_stream_is_calling(const fv_stream *stream)
{
    return serving == stream;
}

/* Consumes `data`. */
static void raise_event(fv_packet *packet, const fv_step *step, const char *type, fv_json *data)
{
    packet->step = step->name;
    G_GNUC_UNUSED const fv_status added =
        fv_packet_add_event_with(packet, FV_OPTIONS(fv_event, .type = type), data);
    packet->step = NULL;
}

static fv_json *with_reason(const char *reason)
{
    fv_json *data = fv_json_new();
    fv_json_add_text(data, "reason", reason);
    return data;
}

static void tell_outage(fv_node *node, struct fv_told_outage *told, fv_packet *packet)
{
    g_autofree char *reason = fv_node_outage(node);
    if (reason && !told->since) {
        told->since = g_get_monotonic_time();
        raise_event(packet, node->step, "output_down", with_reason(reason));
    } else if (!reason && told->since) {
        const double seconds = (double)(g_get_monotonic_time() - told->since) / G_USEC_PER_SEC;
        const int64_t dropped = node->dropped;
        fv_json *data = fv_json_new();
        fv_json_add_number(data, "seconds", seconds, 1);
        fv_json_add_integer(data, "dropped", dropped - told->dropped_before);
        raise_event(packet, node->step, "output_up", data);
        *told = (struct fv_told_outage){.dropped_before = dropped};
    }
}

/* Core's own events start at the source, so that they reach the steps on every branch. */
void fv_stream_tell_outages(fv_stream *stream, fv_packet *packet)
{
    g_autofree char *reason = g_steal_pointer(&stream->restart_reason);
    if (reason)
        raise_event(packet, stream->graph->steps[0], "restart", with_reason(reason));
    for (size_t i = 0; i < stream->graph->step_count; i++) {
        if (stream->graph->steps[i]->plugin->flags & FV_SINK)
            tell_outage(stream->nodes[i], &stream->outages[i], packet);
    }
}

static double now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static void report_step(const fv_stream *stream, const fv_node *node, fv_packet *packet,
                        double began)
{
    const fv_step *step = node->step;
    const double ended = now();
    double arrived = packet->left_at;
    if (step->input_count == 0) {
        const double asked = began;
        began = ended - (double)node->worked / G_USEC_PER_SEC;
        arrived = MIN(asked, began);
    }
    const fv_step_report report = {.step = step->name,
                                   .plugin = step->plugin->name,
                                   .index = step->index,
                                   .last = step->reader_count == 0,
                                   .called = packet->last_called == step,
                                   .packet = packet,
                                   .arrived = arrived,
                                   .began = began,
                                   .ended = ended};
    stream->on_step(&report, stream->on_step_user);
    packet->left_at = now();
}

void fv_stream_carry_events(fv_stream *stream, fv_packet *packet)
{
    g_ptr_array_extend_and_steal(packet->events, stream->carried_events);
    stream->carried_events = fv_meta_list_new();
    packet->last_called = stream->source->step;
    stream->source->worked = 0;
    serving = stream;
    if (stream->on_step)
        report_step(stream, stream->source, packet, now());
    serving = NULL;
}

/* Core's part in what a source made. */
static void stamp(fv_stream *stream, fv_packet *packet, fv_frame_in_flight *in_flight)
{
    fv_frame *frame = &packet->frame;
    in_flight->has_frame = packet->source || !frame->skipped;
    if (in_flight->has_frame) {
        frame->index = frame->index < 0 ? stream->next_index : stream->first_index + frame->index;
        frame->discontinuity |= stream->next_index > 0 && stream->next_index == stream->first_index;
        stream->next_index = frame->index + 1;
    }
    /* A source that has had no answer yet can't tell whether it is live. */
    const bool live = stream->source->live || stream->next_index == 0;
    if (live || !in_flight->has_frame)
        frame->utc = (double)g_get_real_time() / G_USEC_PER_SEC;
    const bool lasting = live || stream->is_service;
    if (lasting != stream->source->on_live_stream) {
        for (size_t i = 0; i < stream->graph->step_count; i++)
            stream->nodes[i]->on_live_stream = lasting;
    }
    if (lasting)
        fv_stream_tell_outages(stream, packet);
}

void fv_stream_process(fv_stream *stream, fv_node *node, fv_packet *packet,
                       fv_frame_in_flight *in_flight)
{
    serving = stream;
    packet->in_flight = in_flight;
    const double began = now();
    fv_retry *retry = &stream->retries[node->step->index];
    fv_status status = FV_OK;
    if (in_flight->replayed && fv_step_keeps_results(node->step))
        fv_node_pass(node, packet);
    else
        status = fv_retry_process(retry, packet);
    packet->in_flight = NULL;
    if (packet->frame.last && retry->down && retry->unspooled)
        in_flight->unwritten = true;
    if (node == stream->source && !packet->abandoned)
        stamp(stream, packet, in_flight);
    if (stream->on_step && !packet->abandoned)
        report_step(stream, node, packet, began);
    serving = NULL;
    fv_stream_handle_status(stream, status);
}

void fv_stream_end_step(fv_stream *stream, fv_node *node)
{
    if (!stream->paused)
        fv_stream_handle_status(stream, fv_node_drain(node));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    stream->steps_ended++;
    g_cond_broadcast(&stream->changed);
}
