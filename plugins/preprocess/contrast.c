#include <fovea/plugin.h>

struct contrast {
    fv_points points;
};

static const fv_property properties[] = {
    FV_POINTS(struct contrast, points, .required = true, .min = 0, .max = 255, .min_count = 1,
              .help = "[old, new] pixel values, the old ones rising, joined by lines from [0, 0] "
                      "to [255, 255]; a point at 0 or 255 moves that end"),
};

static fv_status check(fv_node *node, const void *state)
{
    const fv_points points = ((const struct contrast *)state)->points;
    for (size_t i = 1; i < points.count; i++) {
        if (points.items[i].x <= points.items[i - 1].x)
            return fv_node_reject(node, "points",
                                  "old value %g follows %g: list each one once, in rising order",
                                  points.items[i].x, points.items[i - 1].x);
    }
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    const struct contrast *self = state;
    fv_image *result;
    FV_TRY(fv_image_contrast(fv_packet_image(packet, NULL), self->points.items, self->points.count,
                             &result));
    fv_packet_set_image(packet, result, NULL);
    return FV_OK;
}

FV_PLUGIN(.name = "contrast", .help = "Stretch or compress ranges of pixel values",
          .needs = FV_IMAGE, .flags = FV_ON_DEVICE | FV_STATELESS,
          .state_size = sizeof(struct contrast), .properties = FV_LIST(properties), .check = check,
          .process = process);
