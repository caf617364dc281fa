/* Core's own events. They start at the source, so that they reach the steps on every branch. */
#include "stream/stream.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

/* Consumes `data`. */
static void raise_event(fv_packet *packet, const fv_step *step, const char *type, json_t *data)
{
    char *text = json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(15));
    packet->step = step->name;
    G_GNUC_UNUSED const fv_status added =
        fv_packet_add_event(packet, FV_OPTIONS(fv_event, .type = type, .data = text));
    packet->step = NULL;
    free(text);
    json_decref(data);
}

static json_t *with_reason(const char *reason)
{
    g_autofree char *valid = g_utf8_make_valid(reason, -1);
    return json_pack("{ss}", "reason", valid);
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
        raise_event(packet, node->step, "output_up",
                    json_pack("{sf sI}", "seconds", round(seconds * 10) / 10, "dropped",
                              (json_int_t)(dropped - told->dropped_before)));
        *told = (struct fv_told_outage){.dropped_before = dropped};
    }
}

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
