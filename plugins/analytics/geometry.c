#include "analytics/geometry.h"

#include "common/boxes.h"

#include <math.h>

double distance_right_of(fv_point a, fv_point b, fv_point point)
{
    const double dx = b.x - a.x, dy = b.y - a.y;
    return (dx * (point.y - a.y) - dy * (point.x - a.x)) / hypot(dx, dy);
}

double share_along(fv_point a, fv_point b, fv_point point)
{
    const double dx = b.x - a.x, dy = b.y - a.y;
    return (dx * (point.x - a.x) + dy * (point.y - a.y)) / (dx * dx + dy * dy);
}

bool polygon_encloses(const fv_point *corners, size_t count, fv_point point)
{
    bool inside = false;
    for (size_t i = 0; i < count; i++) {
        const fv_point a = corners[i], b = corners[(i + 1) % count];
        if ((a.y > point.y) != (b.y > point.y))
            inside ^= point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x);
    }
    return inside;
}

fv_point anchor_of(fv_box box, int32_t anchor)
{
    return (fv_point){(box.x0 + box.x1) / 2.0,
                      anchor == ANCHOR_CENTER ? (box.y0 + box.y1) / 2.0 : box.y1};
}

fv_point shift_between(fv_box from, fv_box to)
{
    const fv_point a = anchor_of(from, ANCHOR_CENTER), b = anchor_of(to, ANCHOR_CENTER);
    return (fv_point){b.x - a.x, b.y - a.y};
}

fv_box box_moved(fv_box box, fv_point shift)
{
    return (fv_box){box.x0 + shift.x, box.y0 + shift.y, box.x1 + shift.x, box.y1 + shift.y};
}

fv_box box_carried(fv_box box, const fv_transform *map)
{
    const fv_point centre = fv_transform_point(map, anchor_of(box, ANCHOR_CENTER));
    const double zoom = hypot(map->m[0], map->m[3]);
    const double x = zoom * (box.x1 - box.x0) / 2, y = zoom * (box.y1 - box.y0) / 2;
    return (fv_box){centre.x - x, centre.y - y, centre.x + x, centre.y + y};
}

double shape_overlap(fv_box a, fv_box b)
{
    return box_overlap(box_moved(a, shift_between(a, b)), b);
}

double longer_side_of(fv_box box)
{
    return MAX(box.x1 - box.x0, box.y1 - box.y0);
}
