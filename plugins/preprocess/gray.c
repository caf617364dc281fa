#include <fovea/plugin.h>

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    (void)state;
    fv_image *result;
    FV_TRY(fv_image_convert(fv_packet_image(packet, NULL), FV_GRAY8, &result));
    fv_packet_set_image(packet, result, NULL);
    return FV_OK;
}

FV_PLUGIN(.name = "gray", .help = "Drop the image's colour", .needs = FV_IMAGE,
          .flags = FV_ON_DEVICE | FV_STATELESS, .process = process);
