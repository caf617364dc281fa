#include "postprocess/quads.h"

#include "common/boxes.h"

#include <math.h>

fv_box quad_bounds(const fv_point *corners)
{
    fv_box box = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (size_t i = 0; i < 4; i++) {
        const float x = (float)corners[i].x, y = (float)corners[i].y;
        if (!isfinite(x + y))
            return (fv_box){0};
        box = box_union(box, (fv_box){x, y, x, y});
    }
    return box;
}

float quad_overlap(const fv_point *a, const fv_point *b)
{
    const double shared = fv_corners_shared_area(a, b);
    return shared > 0 ? (float)(shared / (fv_corners_area(a) + fv_corners_area(b) - shared)) : 0;
}

double quad_area_within(const fv_point *corners, fv_box box)
{
    const fv_point around[] = {
        {box.x0, box.y0}, {box.x1, box.y0}, {box.x1, box.y1}, {box.x0, box.y1}};
    return box_area(box) > 0 ? fv_corners_shared_area(corners, around) : 0;
}

void quad_extend(fv_point *corners, const fv_point *other)
{
    const double angle = atan2(corners[1].y - corners[0].y, corners[1].x - corners[0].x);
    const double c = cos(angle), s = sin(angle);
    fv_point low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (size_t i = 0; i < 8; i++) {
        const fv_point point = i < 4 ? corners[i] : other[i - 4];
        const double along = point.x * c + point.y * s, across = point.y * c - point.x * s;
        low = (fv_point){MIN(low.x, along), MIN(low.y, across)};
        high = (fv_point){MAX(high.x, along), MAX(high.y, across)};
    }
    for (size_t i = 0; i < 4; i++) {
        const double along = i == 1 || i == 2 ? high.x : low.x, across = i >= 2 ? high.y : low.y;
        corners[i] = (fv_point){along * c - across * s, along * s + across * c};
    }
}
