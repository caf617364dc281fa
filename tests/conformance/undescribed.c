#include <fovea/plugin.h>

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node, (void)state, (void)packet;
    return FV_OK;
}

FV_PLUGIN(.name = "undescribed", .process = process);
