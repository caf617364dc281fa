#include <fovea/plugin.h>

#include <signal.h>
#include <stdio.h>

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)state;
    char wire[256];
    snprintf(wire, sizeof wire, "trip-%s-%d", fv_node_stream(node),
             (int)fv_packet_frame(packet)->index);
    if (remove(wire) == 0)
        raise(SIGKILL);
    return FV_OK;
}

FV_PLUGIN(.name = "trip", .help = "Kill the process, once, at a file named trip-STREAM-FRAME",
          .flags = FV_STATELESS | FV_SEES_FAILED, .process = process);
