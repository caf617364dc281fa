#include <fovea/plugin.h>

#include <math.h>

struct rotate {
    double angle;
    int32_t flip, pad;
};

/* The flips are in the order of fv_orientation. */
static const fv_property properties[] = {
    FV_NUMBER(
        struct rotate, angle, .min = -360, .max = 360,
        .help = "Degrees clockwise; the result is the smallest upright frame that holds all of it"),
    FV_CHOICE(struct rotate, flip, .choices = FV_CHOICES("none", "horizontal", "vertical", "both"),
              .help = "Mirror the turned image; horizontal swaps left and right"),
    FV_INT(struct rotate, pad, .min = 0, .max = 255,
           .help = "Grey in the corners that an angle other than a right one leaves"),
};

static fv_status turn_squarely(const struct rotate *self, const fv_image *image, fv_image **result,
                               fv_transform *to_input)
{
    const fv_orientation turns[] = {FV_UPRIGHT, FV_ROTATE_90, FV_ROTATE_180, FV_ROTATE_270};
    const int32_t quarters = ((int32_t)self->angle + 360) / 90;
    return fv_image_orient(image, turns[quarters % 4] ^ self->flip, result, to_input);
}

/* About the centre, into the smallest upright frame that holds all of the image. */
static fv_status turn_freely(const struct rotate *self, const fv_image *image, fv_image **result,
                             fv_transform *to_input)
{
    const fv_image_info *info = fv_image_describe(image);
    const double cosine = cos(self->angle * M_PI / 180), sine = sin(self->angle * M_PI / 180);
    const double width = round(info->width * fabs(cosine) + info->height * fabs(sine));
    const double height = round(info->width * fabs(sine) + info->height * fabs(cosine));
    if (fmax(width, height) > FV_MAX_IMAGE_SIDE)
        return fv_fail(FV_BAD_DATA,
                       "the turned image would be %.0fx%.0f, past the limit of %d a side", width,
                       height, FV_MAX_IMAGE_SIDE);

    fv_warp_options *options = FV_OPTIONS(fv_warp_options, .width = (int32_t)width,
                                          .height = (int32_t)height, .pad = (uint8_t)self->pad);
    const fv_point corners[] = {{-0.5, -0.5}, {0.5, -0.5}, {0.5, 0.5}, {-0.5, 0.5}};
    for (int32_t i = 0; i < 4; i++) {
        const double x = corners[i].x * (self->flip & FV_FLIP_X ? -width : width);
        const double y = corners[i].y * (self->flip & FV_FLIP_Y ? -height : height);
        options->corners[i] = (fv_point){info->width / 2.0 + x * cosine + y * sine,
                                         info->height / 2.0 - x * sine + y * cosine};
    }
    return fv_image_warp(image, options, result, to_input);
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    const struct rotate *self = state;
    const fv_image *image = fv_packet_image(packet, NULL);
    fv_image *result = NULL;
    fv_transform to_input;
    if (fmod(self->angle, 90) == 0)
        FV_TRY(turn_squarely(self, image, &result, &to_input));
    else
        FV_TRY(turn_freely(self, image, &result, &to_input));
    fv_packet_set_image(packet, result, &to_input);
    return FV_OK;
}

FV_PLUGIN(.name = "rotate", .help = "Turn or mirror the image", .needs = FV_IMAGE,
          .flags = FV_ON_DEVICE | FV_STATELESS, .state_size = sizeof(struct rotate),
          .properties = FV_LIST(properties), .process = process);
