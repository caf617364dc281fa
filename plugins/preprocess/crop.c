#include <fovea/plugin.h>

struct crop {
    int32_t width, height, x, y;
};

static const fv_property properties[] = {
    FV_INT(struct crop, width, .required = true, .min = 1, .max = FV_MAX_IMAGE_SIDE,
           .help = "Width of the part to keep"),
    FV_INT(struct crop, height, .required = true, .min = 1, .max = FV_MAX_IMAGE_SIDE,
           .help = "Height of the part to keep"),
    FV_INT(struct crop, x, .initial = -1, .min = 0, .max = FV_MAX_IMAGE_SIDE,
           .help = "Its left edge; if left out, the part is centred from left to right"),
    FV_INT(struct crop, y, .initial = -1, .min = 0, .max = FV_MAX_IMAGE_SIDE,
           .help = "Its top edge; if left out, the part is centred from top to bottom"),
};

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    const struct crop *self = state;
    const fv_image *image = fv_packet_image(packet, NULL);
    const fv_image_info *info = fv_image_describe(image);
    const fv_rect rect = {
        .x = fv_node_has(node, "x") ? self->x : (info->width - self->width) / 2,
        .y = fv_node_has(node, "y") ? self->y : (info->height - self->height) / 2,
        .width = self->width,
        .height = self->height,
    };
    fv_image *result;
    fv_transform to_input;
    FV_TRY(fv_image_crop(image, rect, &result, &to_input));
    fv_packet_set_image(packet, result, &to_input);
    return FV_OK;
}

FV_PLUGIN(.name = "crop", .help = "Keep a rectangle, clipped to the image", .needs = FV_IMAGE,
          .flags = FV_ON_DEVICE | FV_STATELESS, .state_size = sizeof(struct crop),
          .properties = FV_LIST(properties), .process = process);
