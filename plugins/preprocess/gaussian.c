#include <fovea/plugin.h>

struct gaussian {
    int32_t size;
    double sigma;
};

static const fv_property properties[] = {
    FV_INT(struct gaussian, size, .min = 0, .max = FV_MAX_FILTER_SIZE,
           .help = "Kernel size, in pixels; odd. 0: 6 * sigma + 1, or else 3"),
    FV_NUMBER(struct gaussian, sigma, .min = 0, .max = FV_MAX_GAUSSIAN_SIGMA,
              .help = "Standard deviation, in pixels. 0: from the size, as in OpenCV"),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct gaussian *self = state;
    if (self->size != 0 && self->size % 2 == 0)
        return fv_node_reject(node, "size", "size must be odd, to have a centre: use %d or %d",
                              self->size - 1, self->size + 1);
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    const struct gaussian *self = state;
    const fv_gaussian_options *options =
        FV_OPTIONS(fv_gaussian_options, .size = self->size, .sigma = self->sigma);
    fv_image *result;
    FV_TRY(fv_image_gaussian(fv_packet_image(packet, NULL), options, &result));
    fv_packet_set_image(packet, result, NULL);
    return FV_OK;
}

FV_PLUGIN(.name = "gaussian", .help = "Smooth with a Gaussian filter", .needs = FV_IMAGE,
          .flags = FV_ON_DEVICE | FV_STATELESS, .state_size = sizeof(struct gaussian),
          .properties = FV_LIST(properties), .check = check, .process = process);
