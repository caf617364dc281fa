#include <fovea/plugin.h>

struct threshold {
    int32_t method, level;
    bool invert;
};

static const fv_property properties[] = {
    FV_CHOICE(struct threshold, method, .choices = FV_CHOICES("fixed", "otsu"),
              .help = "otsu chooses the threshold for each frame"),
    FV_INT(struct threshold, level, .initial = 128, .min = 1, .max = 255,
           .help = "Lowest pixel value that turns white: one more than OpenCV's thresh"),
    FV_BOOL(struct threshold, invert, .help = "Exchange black and white"),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct threshold *self = state;
    if (self->method == FV_THRESHOLD_OTSU && fv_node_has(node, "level"))
        return fv_node_reject(node, "level",
                              "otsu chooses the level: remove `level`, or use `method: fixed`");
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    const struct threshold *self = state;
    const fv_threshold_options *options =
        FV_OPTIONS(fv_threshold_options, .method = self->method, .invert = self->invert,
                   .level = self->method == FV_THRESHOLD_FIXED ? self->level : 0);
    fv_image *result;
    FV_TRY(fv_image_threshold(fv_packet_image(packet, NULL), options, &result));
    fv_packet_set_image(packet, result, NULL);
    return FV_OK;
}

FV_PLUGIN(.name = "threshold", .help = "Turn the image into a black and white mask",
          .needs = FV_IMAGE, .flags = FV_ON_DEVICE | FV_STATELESS,
          .state_size = sizeof(struct threshold), .properties = FV_LIST(properties), .check = check,
          .process = process);
