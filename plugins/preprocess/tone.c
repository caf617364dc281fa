#include <fovea/plugin.h>

struct tone {
    double gain, offset;
    int32_t curve;
    double strength, gamma;
    bool invert;
    int32_t levels;
};

static const fv_property properties[] = {
    FV_NUMBER(struct tone, gain, .initial = 1, .min = 0.001, .max = 255,
              .help = "Multiplies each pixel value; the properties act in this order"),
    FV_NUMBER(struct tone, offset, .min = -65025, .max = 255, .help = "Is then added to it"),
    FV_CHOICE(struct tone, curve, .choices = FV_CHOICES("linear", "log", "exponential"),
              .help = "log opens up the shadows, as log(1 + strength * x) / log(1 + strength); "
                      "exponential is its inverse"),
    FV_NUMBER(struct tone, strength, .initial = 255, .min = 0.001, .max = 100000,
              .help = "How far that curve bends"),
    FV_NUMBER(struct tone, gamma, .initial = 1, .min = 0.01, .max = 100,
              .help = "Exponent: below 1 brightens, above 1 darkens"),
    FV_BOOL(struct tone, invert, .help = "Make a negative"),
    FV_INT(struct tone, levels, .initial = 256, .min = 2, .max = 256,
           .help = "Posterise to this many evenly spaced pixel values"),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct tone *self = state;
    if (self->curve == FV_TONE_LINEAR && fv_node_has(node, "strength"))
        return fv_node_reject(node, "strength",
                              "strength needs a curve: add `curve: log` or `curve: exponential`");
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    const struct tone *self = state;
    const fv_tone_options *options =
        FV_OPTIONS(fv_tone_options, .gain = self->gain, .offset = self->offset,
                   .curve = self->curve, .strength = self->strength, .gamma = self->gamma,
                   .invert = self->invert, .levels = self->levels);
    fv_image *result;
    FV_TRY(fv_image_tone(fv_packet_image(packet, NULL), options, &result));
    fv_packet_set_image(packet, result, NULL);
    return FV_OK;
}

FV_PLUGIN(.name = "tone", .help = "Brighten, darken, invert or posterise, in one pass",
          .needs = FV_IMAGE, .flags = FV_ON_DEVICE | FV_STATELESS,
          .state_size = sizeof(struct tone), .properties = FV_LIST(properties), .check = check,
          .process = process);
