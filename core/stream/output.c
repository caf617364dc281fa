#include "stream/ends.h"
#include "stream/ticket.h"

struct output {
    int32_t queue;
};

static const fv_property properties[] = {
    FV_INT(struct output, queue, .initial = 16, .min = 1, .max = 100000,
           .help = "How many results may wait for the application before the stream has to"),
};

static const fv_step *first_output(const fv_graph *graph)
{
    for (size_t i = 0; i < graph->step_count; i++) {
        const fv_step *step = graph->steps[i];
        if (step->plugin && (step->plugin->flags & (FV_APPLICATION | FV_SOURCE)) == FV_APPLICATION)
            return step;
    }
    return NULL;
}

fv_bounded_queue *fv_outbox_for(const fv_graph *graph)
{
    const fv_step *step = first_output(graph);
    if (!step)
        return NULL;
    return fv_bounded_queue_new(((const struct output *)step->state)->queue,
                                (GDestroyNotify)fv_packet_free);
}

static fv_status require_output(const fv_stream *stream)
{
    if (!stream->outbox)
        return fv_fail(FV_INVALID, "stream '%s' gives no results; end it with 'output'",
                       stream->name);
    return FV_OK;
}

fv_status fv_stream_receive(fv_stream *stream, int64_t deadline, fv_packet **result)
{
    FV_TRY(require_output(stream));
    const fv_status status = fv_bounded_queue_take(stream->outbox, deadline, (void **)result);
    if (status == FV_TIMEOUT)
        return fv_fail(status, "stream '%s' has no result yet", stream->name);
    if (status == FV_END && fv_stream_error(stream))
        return fv_fail(FV_FAILED, "%s", fv_stream_error(stream));
    return status;
}

fv_status fv_stream_set_callback(fv_stream *stream, fv_result_fn callback, void *user)
{
    FV_TRY(require_output(stream));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    if (stream->statistics.state != FV_STREAM_NEW)
        return fv_fail(FV_INVALID, "stream '%s' has started; set its callback before that",
                       stream->name);
    stream->on_result = callback;
    stream->on_result_user = user;
    return FV_OK;
}

static fv_status check(fv_node *node, const void *state G_GNUC_UNUSED)
{
    if (first_output(node->graph) != node->step)
        return fv_node_reject(node, NULL,
                              "a stream has one 'output'; join the branches with 'from: [a, b]'");
    return FV_OK;
}

static fv_status process(fv_node *node, void *state G_GNUC_UNUSED, fv_packet *packet)
{
    const fv_stream *stream = node->host;
    fv_frame_in_flight *in_flight = packet->in_flight;
    fv_ticket *ticket = fv_in_flight_take_ticket(in_flight);
    if (ticket)
        fv_ticket_fulfil(ticket, fv_packet_copy(packet));
    else if (in_flight->had_ticket || (!in_flight->has_frame && fv_packet_event_count(packet) == 0))
        return FV_OK;
    else if (stream->on_result)
        stream->on_result(packet, stream->on_result_user);
    else
        return fv_bounded_queue_put(stream->outbox, fv_packet_copy(packet),
                                    fv_deadline(FV_FOREVER));
    return FV_OK;
}

static void interrupt(fv_node *node, void *state G_GNUC_UNUSED)
{
    fv_bounded_queue_close(((fv_stream *)node->host)->outbox);
}

FV_PLUGIN(.name = "output", .help = "Hand each result to the application",
          .flags = FV_SEES_SKIPPED | FV_SEES_FAILED | FV_STATELESS | FV_APPLICATION,
          .state_size = sizeof(struct output), .properties = FV_LIST(properties), .check = check,
          .process = process, .interrupt = interrupt);
