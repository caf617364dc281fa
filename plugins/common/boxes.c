#include "common/boxes.h"

#include <math.h>

fv_rect box_pixels(fv_box box, double margin, const fv_image *image)
{
    const float across = (box.x1 - box.x0) * (float)margin,
                down = (box.y1 - box.y0) * (float)margin;
    const fv_box grown = {floorf(box.x0 - across), floorf(box.y0 - down), ceilf(box.x1 + across),
                          ceilf(box.y1 + down)};
    const fv_box inside = box_intersection(grown, box_of_image(image));
    if (!isfinite(across + down) || !(box_area(inside) > 0))
        return (fv_rect){0};
    return (fv_rect){(int32_t)inside.x0, (int32_t)inside.y0, (int32_t)(inside.x1 - inside.x0),
                     (int32_t)(inside.y1 - inside.y0)};
}
