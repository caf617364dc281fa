#include <fovea/plugin.h>

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node, (void)state;
    const fv_frame *frame = fv_packet_frame(packet);
    if (frame->index >= 0 || frame->last)
        return FV_OK;
    return fv_packet_add_event(packet, FV_OPTIONS(fv_event, .type = "beat"));
}

FV_PLUGIN(.name = "beat", .help = "Raise an event on each packet that has no frame",
          .makes = FV_EVENTS, .flags = FV_SEES_SKIPPED, .process = process);
