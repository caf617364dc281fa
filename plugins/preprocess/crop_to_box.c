#include <fovea/plugin.h>

#include "common/boxes.h"

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    (void)node;
    (void)state;
    const fv_inference *sent = fv_packet_inference(packet, 0);
    if (!sent || sent->model)
        return FV_OK;
    const fv_tensor *tensor = sent->tensors;
    if (sent->tensor_count != 1 || fv_tensor_bytes(tensor) != 4 * fv_dtype_size(tensor->dtype))
        return fv_fail(FV_BAD_DATA, "send one box with the picture, as a tensor of x0, y0, x1, y1");
    const fv_box box = {(float)fv_tensor_value(tensor, 0), (float)fv_tensor_value(tensor, 1),
                        (float)fv_tensor_value(tensor, 2), (float)fv_tensor_value(tensor, 3)};
    const fv_image *image = fv_packet_image(packet, NULL);
    const fv_rect rect = box_pixels(box, 0, image);
    if (!rect.width)
        return fv_fail(FV_BAD_DATA, "the box that was sent has no pixels in the image");
    fv_image *result;
    fv_transform to_input;
    FV_TRY(fv_image_crop(image, rect, &result, &to_input));
    fv_packet_set_image(packet, result, &to_input);
    fv_packet_remove_inference(packet, 0);
    return FV_OK;
}

FV_PLUGIN(.name = "crop_to_box",
          .help = "Keep the part of the image that the application sent with it, as a tensor of "
                  "x0, y0, x1, y1; with none, all of it",
          .needs = FV_IMAGE, .flags = FV_ON_DEVICE | FV_STATELESS, .process = process);
