#include <fovea/plugin.h>

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)state;
    fv_node_count_dropped(node, fv_packet_frame(packet)->index % 2);
    return FV_OK;
}

FV_PLUGIN(.name = "lossy", .help = "Give up a message for every other frame", .process = process);
