/* A step with a CUDA kernel, and the same work for a machine that has no GPU. */
#include "solarize.h"

#include <fovea/plugin.h>

struct solarize {
    int32_t level;
};

static const fv_property properties[] = {
    FV_INT(struct solarize, level, .initial = 128, .min = 0, .max = 255,
           .help = "The lowest value that is inverted"),
};

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    const struct solarize *self = state;
    fv_queue *queue = fv_node_queue(node);
    fv_image *copy;
    fv_pixels pixels;
    FV_TRY(fv_image_copy_on(queue, fv_packet_image(packet, NULL), &copy, &pixels));
    fv_packet_set_image(packet, copy, NULL);

    /* The luma of YUV, or else every channel. */
    const fv_plane plane = pixels.planes[0];
    if (queue)
        return solarize_on_gpu(queue, plane, self->level);
    for (int32_t y = 0; y < plane.height; y++) {
        uint8_t *row = plane.data + y * plane.stride;
        for (int32_t x = 0; x < plane.width * plane.channels; x++)
            row[x] = row[x] >= self->level ? 255 - row[x] : row[x];
    }
    return FV_OK;
}

FV_PLUGIN(.name = "solarize", .help = "Invert the bright parts of the image", .needs = FV_IMAGE,
          .flags = FV_ON_DEVICE | FV_STATELESS, .state_size = sizeof(struct solarize),
          .properties = FV_LIST(properties), .process = process);
