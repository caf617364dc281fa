#include "data/image.h"

#include <fovea/geometry.h>
#include <fovea/packet.h>

fv_status fv_packet_edit_pixels(fv_packet *packet, fv_format format, fv_pixels *pixels)
{
    const fv_image *current = fv_packet_image(packet, NULL);
    if (!current)
        return fv_fail(FV_BAD_DATA, "the packet has no image to edit");
    g_autoptr(fv_image) converted = NULL;
    FV_TRY(fv_image_convert(current, format, &converted));
    *pixels = fv_image_planes(converted);

    /* A conversion with nothing to compute shares its input's pixels. */
    fv_image *editable = NULL;
    if (fv_image_queue(converted) ||
        pixels->planes[0].data == fv_image_planes(current).planes[0].data)
        FV_TRY(fv_image_copy(converted, &editable, pixels));
    else
        editable = g_steal_pointer(&converted);
    fv_packet_set_image(packet, editable, NULL);
    return FV_OK;
}
