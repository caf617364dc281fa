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
    fv_pixels before;
    FV_TRY(fv_image_pixels(current, &before));
    FV_TRY(fv_image_pixels(converted, pixels));

    /* A conversion with nothing to compute shares its input's pixels. */
    fv_image *editable = NULL;
    if (pixels->planes[0].data == before.planes[0].data)
        FV_TRY(fv_image_copy(converted, &editable, pixels));
    else
        editable = g_steal_pointer(&converted);
    fv_packet_set_image(packet, editable, NULL);
    return FV_OK;
}
