#include <fovea/plugin.h>

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    (void)state;
    fv_image *result;
    FV_TRY(fv_image_equalize(fv_packet_image(packet, NULL), &result));
    fv_packet_set_image(packet, result, NULL);
    return FV_OK;
}

FV_PLUGIN(.name = "equalize", .help = "Histogram equalisation of luma", .needs = FV_IMAGE,
          .flags = FV_ON_DEVICE | FV_STATELESS, .process = process);
