#include <fovea/plugin.h>

#include <string.h>

struct warp {
    fv_points corners;
    int32_t width, height, pad;
};

static const fv_property properties[] = {
    FV_POINTS(struct warp, corners, .required = true, .min_count = 4, .max_count = 4,
              .help = "Pixels that become the top left, top right, bottom right and bottom left. "
                      "They go round a convex shape, and may lie outside the image"),
    FV_INT(struct warp, width, .min = 0, .max = FV_MAX_IMAGE_SIDE,
           .help = "Width of the result; 0 takes the longer of the top and bottom edges"),
    FV_INT(struct warp, height, .min = 0, .max = FV_MAX_IMAGE_SIDE,
           .help = "Height of the result; 0 takes the longer of the left and right edges"),
    FV_INT(struct warp, pad, .min = 0, .max = 255, .help = "Grey outside the image"),
};

static fv_status apply(const struct warp *self, const fv_image *image, fv_image **result,
                       fv_transform *to_input)
{
    fv_warp_options *options = FV_OPTIONS(fv_warp_options, .width = self->width,
                                          .height = self->height, .pad = (uint8_t)self->pad);
    memcpy(options->corners, self->corners.items, sizeof options->corners);
    return fv_image_warp(image, options, result, to_input);
}

/* Warping one pixel to one pixel leaves it to the library to judge the corners. */
static fv_status check(fv_node *node, const void *state)
{
    const struct warp *self = state;
    const struct warp one_pixel = {.corners = self->corners, .width = 1, .height = 1};
    uint8_t level = 0;
    fv_image *pixel, *result;
    FV_TRY(fv_image_wrap(&(fv_image_info){.format = FV_GRAY8, .width = 1, .height = 1},
                         (uint8_t *[]){&level}, (ptrdiff_t[]){1}, NULL, NULL, &pixel));
    const fv_status status = apply(&one_pixel, pixel, &result, NULL);
    fv_image_unref(result);
    fv_image_unref(pixel);
    return status == FV_OK ? FV_OK : fv_node_reject(node, "corners", "%s", fv_error_message());
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    fv_image *result;
    fv_transform to_input;
    FV_TRY(apply(state, fv_packet_image(packet, NULL), &result, &to_input));
    fv_packet_set_image(packet, result, &to_input);
    return FV_OK;
}

FV_PLUGIN(.name = "warp",
          .help = "Perspective transform: straighten a quadrilateral into a rectangle",
          .needs = FV_IMAGE, .flags = FV_ON_DEVICE | FV_STATELESS,
          .state_size = sizeof(struct warp), .properties = FV_LIST(properties), .check = check,
          .process = process);
