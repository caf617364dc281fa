/* An image filter. */
#include <fovea/plugin.h>

struct sepia {
    int32_t warmth;
};

static const fv_property properties[] = {
    FV_INT(struct sepia, warmth, .initial = 30, .min = 0, .max = 100,
           .help = "How far red goes above grey, and blue below it"),
};

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    const struct sepia *self = state;
    fv_pixels pixels;
    FV_TRY(fv_packet_edit_pixels(packet, FV_RGB, &pixels));

    const fv_plane *plane = &pixels.planes[0];
    for (int32_t y = 0; y < plane->height; y++) {
        uint8_t *rgb = plane->data + y * plane->stride;
        for (int32_t x = 0; x < plane->width; x++, rgb += 3) {
            const int32_t grey = (rgb[0] + 2 * rgb[1] + rgb[2]) / 4;
            rgb[0] = grey + self->warmth > 255 ? 255 : grey + self->warmth;
            rgb[1] = grey;
            rgb[2] = grey < self->warmth ? 0 : grey - self->warmth;
        }
    }
    return FV_OK;
}

FV_PLUGIN(.name = "sepia", .help = "Tint the image like an old photograph", .needs = FV_IMAGE,
          .flags = FV_PARALLEL | FV_STATELESS, .state_size = sizeof(struct sepia),
          .properties = FV_LIST(properties), .process = process);
