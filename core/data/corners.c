/* Oriented boxes and other convex quadrilaterals. */
#include "data/outline.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum {
    CORNERS = 4,
    /* A cut adds one vertex to what is convex, and at worst doubles those of what is not. */
    MAX_VERTICES = CORNERS << CORNERS,
};

static void write_corners(const void *value, fv_json *parent, const char *key)
{
    const fv_point *corners = value;
    fv_json *list = fv_json_add_array(parent, key);
    for (size_t i = 0; i < CORNERS; i++) {
        fv_json *numbers = fv_json_add_array(list, NULL);
        fv_json_add_number(numbers, NULL, corners[i].x, 1);
        fv_json_add_number(numbers, NULL, corners[i].y, 1);
    }
}

const fv_meta_type fv_corners_type = {.struct_size = sizeof(fv_meta_type),
                                      .name = "corners",
                                      .size = CORNERS * sizeof(fv_point),
                                      .write_json = write_corners};

static double cross(fv_point origin, fv_point a, fv_point b)
{
    return (a.x - origin.x) * (b.y - origin.y) - (a.y - origin.y) * (b.x - origin.x);
}

static double signed_area(const fv_point *points, size_t count)
{
    double twice = 0;
    for (size_t i = 2; i < count; i++)
        twice += cross(points[0], points[i - 1], points[i]);
    return twice / 2;
}

/* Sutherland and Hodgman's step: keeps what lies on one side of the line from `a` to `b`. */
static size_t cut(fv_point *points, size_t count, fv_point a, fv_point b, double side)
{
    fv_point kept[MAX_VERTICES];
    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        const fv_point from = points[i], to = points[(i + 1) % count];
        const double near = side * cross(a, b, from), far = side * cross(a, b, to);
        if (near >= 0)
            kept[length++] = from;
        if (near * far < 0) {
            const double share = near / (near - far);
            kept[length++] =
                (fv_point){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y)};
        }
    }
    memcpy(points, kept, length * sizeof *kept);
    return length;
}

double fv_corners_area(const fv_point *corners)
{
    return fabs(signed_area(corners, CORNERS));
}

double fv_corners_shared_area(const fv_point *first, const fv_point *second)
{
    const double area = signed_area(second, CORNERS);
    fv_point common[MAX_VERTICES];
    size_t count = CORNERS;
    memcpy(common, first, CORNERS * sizeof *first);
    for (size_t i = 0; i < CORNERS; i++)
        count = cut(common, count, second[i], second[(i + 1) % CORNERS], area < 0 ? -1 : 1);
    return MIN(fabs(signed_area(common, count)), fabs(area));
}
