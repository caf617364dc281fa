#include <fovea/plugin.h>

struct mean_filter {
    int32_t size;
};

static const fv_property properties[] = {
    FV_INT(struct mean_filter, size, .initial = 3, .min = 1, .max = FV_MAX_FILTER_SIZE,
           .help = "Side of the square, in pixels; odd"),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct mean_filter *self = state;
    if (self->size % 2 == 0)
        return fv_node_reject(node, "size", "size must be odd, to have a centre: use %d or %d",
                              self->size - 1, self->size + 1);
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    const struct mean_filter *self = state;
    fv_image *result;
    FV_TRY(fv_image_mean_filter(fv_packet_image(packet, NULL), self->size, &result));
    fv_packet_set_image(packet, result, NULL);
    return FV_OK;
}

FV_PLUGIN(.name = "mean_filter", .help = "Box blur: the mean of the square around each pixel",
          .needs = FV_IMAGE, .flags = FV_ON_DEVICE | FV_STATELESS,
          .state_size = sizeof(struct mean_filter), .properties = FV_LIST(properties),
          .check = check, .process = process);
