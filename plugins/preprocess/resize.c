#include <fovea/plugin.h>

struct resize {
    int32_t width, height, size;
    int32_t fit, method, align, pad;
};

/* The choices are in the order of fv_fit, fv_resize_method and fv_align. */
static const fv_property properties[] = {
    FV_INT(struct resize, width, .min = 0, .max = FV_MAX_IMAGE_SIDE,
           .help = "Width of the result; 0 follows the height and keeps the shape"),
    FV_INT(struct resize, height, .min = 0, .max = FV_MAX_IMAGE_SIDE,
           .help = "Height of the result; 0 follows the width and keeps the shape"),
    FV_INT(struct resize, size, .min = 0, .max = FV_MAX_IMAGE_SIDE,
           .help = "Both width and height; with fit: short-side, the shorter side"),
    FV_CHOICE(struct resize, fit,
              .choices = FV_CHOICES("stretch", "letterbox", "cover", "short-side"),
              .help = "Whether an image of another shape is stretched, padded, cut or kept"),
    FV_CHOICE(struct resize, method,
              .choices = FV_CHOICES("bilinear", "nearest", "area", "antialias", "bicubic",
                                    "bicubic-antialias"),
              .help = "How pixels are mixed; bilinear and bicubic are OpenCV's, and those with "
                      "antialias Pillow's"),
    FV_CHOICE(struct resize, align, .choices = FV_CHOICES("center", "top-left"),
              .help = "Where a letterbox puts the image, or which part a cover keeps"),
    FV_INT(struct resize, pad, .initial = 114, .min = 0, .max = 255,
           .help = "Grey around a letterbox"),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct resize *self = state;
    const bool framed = self->fit == FV_FIT_LETTERBOX || self->fit == FV_FIT_COVER;
    if (self->size && (self->width || self->height))
        return fv_node_reject(node, "size", "give either size, or width and height");
    if (self->fit == FV_FIT_SHORT_SIDE && !self->size)
        return fv_node_reject(node, "fit", "give the short side's length as size");
    if (!self->size && !self->width && !self->height)
        return fv_node_reject(node, NULL, "give a width, a height or both");
    if (framed && !self->size && !(self->width && self->height))
        return fv_node_reject(node, "fit", "this fit needs both a width and a height");
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    const struct resize *self = state;
    const fv_resize_options *options =
        FV_OPTIONS(fv_resize_options, .width = self->size ? self->size : self->width,
                   .height = self->size ? self->size : self->height, .fit = self->fit,
                   .method = self->method, .align = self->align, .pad = (uint8_t)self->pad);
    fv_image *result;
    fv_transform to_input;
    FV_TRY(fv_image_resize(fv_packet_image(packet, NULL), options, &result, &to_input));
    fv_packet_set_image(packet, result, &to_input);
    return FV_OK;
}

FV_PLUGIN(.name = "resize", .help = "Scale the image", .needs = FV_IMAGE,
          .flags = FV_ON_DEVICE | FV_STATELESS, .state_size = sizeof(struct resize),
          .properties = FV_LIST(properties), .check = check, .process = process);
