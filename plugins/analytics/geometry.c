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

bool is_convex(const fv_point corners[4])
{
    int right_turns = 0, left_turns = 0;
    for (int i = 0; i < 4; i++) {
        const double turn =
            distance_right_of(corners[i], corners[(i + 1) % 4], corners[(i + 2) % 4]);
        right_turns += turn > 1e-6;
        left_turns += turn < -1e-6;
    }
    return right_turns == 4 || left_turns == 4;
}

fv_transform from_square(const fv_point p[4])
{
    const fv_point u = {p[1].x - p[2].x, p[1].y - p[2].y}, v = {p[3].x - p[2].x, p[3].y - p[2].y};
    const fv_point skew = {p[0].x - p[1].x + p[2].x - p[3].x, p[0].y - p[1].y + p[2].y - p[3].y};
    const double area = u.x * v.y - u.y * v.x;
    const double g = (skew.x * v.y - skew.y * v.x) / area, h = (u.x * skew.y - u.y * skew.x) / area;
    return (fv_transform){{p[1].x * (1 + g) - p[0].x, p[3].x * (1 + h) - p[0].x, p[0].x,
                           p[1].y * (1 + g) - p[0].y, p[3].y * (1 + h) - p[0].y, p[0].y, g, h, 1}};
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
