#include <fovea/plugin.h>

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static bool is_tripped(const char *kind, const fv_node *node, const fv_packet *packet)
{
    char wire[256];
    snprintf(wire, sizeof wire, "%s-%s-%d", kind, fv_node_stream(node),
             (int)fv_packet_frame(packet)->index);
    return remove(wire) == 0;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)state;
    if (is_tripped("trip", node, packet))
        raise(SIGKILL);
    if (is_tripped("segv", node, packet))
        raise(SIGSEGV);
    static _Atomic bool signalled;
    if (is_tripped("term", node, packet))
        signalled = raise(SIGTERM) == 0;
    /* So that the job does not end before the command has noticed. */
    if (signalled)
        usleep(25000);
    return remove("fail") == 0 ? fv_fail(FV_FAILED, "tripped") : FV_OK;
}

FV_PLUGIN(.name = "trip",
          .help = "Raise SIGKILL, SIGSEGV or SIGTERM, once, at a file named trip-, segv- or "
                  "term-STREAM-FRAME; or fail at one named fail",
          .flags = FV_STATELESS | FV_SEES_FAILED, .process = process);
