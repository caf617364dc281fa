#include <fovea/plugin.h>

struct median {
    int32_t size;
};

static const fv_property properties[] = {
    FV_INT(struct median, size, .initial = 3, .min = 1, .max = FV_MAX_FILTER_SIZE,
           .help = "Side of the square, in pixels; odd"),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct median *self = state;
    if (self->size % 2 == 0)
        return fv_node_reject(node, "size", "size must be odd, to have a centre: use %d or %d",
                              self->size - 1, self->size + 1);
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    const struct median *self = state;
    fv_image *result;
    FV_TRY(fv_image_median(fv_packet_image(packet, NULL), self->size, &result));
    fv_packet_set_image(packet, result, NULL);
    return FV_OK;
}

FV_PLUGIN(.name = "median", .help = "Remove specks and keep edges, by the median around each pixel",
          .needs = FV_IMAGE, .flags = FV_ON_DEVICE | FV_STATELESS,
          .state_size = sizeof(struct median), .properties = FV_LIST(properties), .check = check,
          .process = process);
