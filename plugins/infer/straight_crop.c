#include "infer/straight_crop.h"

#include <fovea/outline.h>

#include <glib.h>
#include <math.h>

enum {
    CORNERS = 4,
};

static fv_point between(fv_point from, fv_point to, double share)
{
    return (fv_point){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)};
}

/* A corner that a model has put far off would make a crop that is nearly all padding. */
static bool is_usable(const fv_point *corners, fv_box box)
{
    const double longest = 8 * (double)(box.x1 - box.x0 + box.y1 - box.y0);
    int32_t turns = 0;
    for (int32_t i = 0; i < CORNERS; i++) {
        const fv_point a = corners[i], b = corners[(i + 1) % CORNERS],
                       c = corners[(i + 2) % CORNERS];
        const double turn = (b.x - a.x) * (c.y - b.y) - (b.y - a.y) * (c.x - b.x);
        if (isnormal(turn) && hypot(b.x - a.x, b.y - a.y) <= MIN(longest, FV_MAX_IMAGE_SIDE))
            turns += turn > 0 ? 1 : -1;
    }
    return abs(turns) == CORNERS;
}

fv_point *straight_crop_corners(const fv_object *object, fv_numbers margin)
{
    const fv_point *own = fv_object_corners(object);
    if (!own)
        return NULL;
    const double left = -margin.items[0], top = -margin.items[1 % margin.count];
    const double right = 1 + margin.items[2 % margin.count];
    const double bottom = 1 + margin.items[3 % margin.count];
    const fv_point shares[] = {{left, top}, {right, top}, {right, bottom}, {left, bottom}};
    fv_point corners[CORNERS];
    for (size_t i = 0; i < CORNERS; i++)
        corners[i] = between(between(own[0], own[1], shares[i].x),
                             between(own[3], own[2], shares[i].x), shares[i].y);
    return is_usable(corners, object->box) ? g_memdup2(corners, sizeof corners) : NULL;
}
