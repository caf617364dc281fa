#include <fovea/plugin.h>

struct convert {
    int32_t format;
};

/* The choices are in the order of fv_format. */
static const fv_property properties[] = {
    FV_CHOICE(struct convert, format, .required = true,
              .choices = FV_CHOICES("gray", "rgb", "bgr", "i420", "nv12"),
              .help = "Pixel format of the result"),
};

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    const struct convert *self = state;
    fv_image *result;
    FV_TRY(fv_image_convert(fv_packet_image(packet, NULL), FV_GRAY8 + self->format, &result));
    fv_packet_set_image(packet, result, NULL);
    return FV_OK;
}

FV_PLUGIN(.name = "convert", .help = "Change the image's pixel format", .needs = FV_IMAGE,
          .flags = FV_ON_DEVICE | FV_STATELESS, .state_size = sizeof(struct convert),
          .properties = FV_LIST(properties), .process = process);
