#include "data/polygon.h"

#include <math.h>

fv_polygon fv_polygon_of_box(fv_box box)
{
    return (fv_polygon){4,
                        {{box.x0, box.y0}, {box.x1, box.y0}, {box.x1, box.y1}, {box.x0, box.y1}}};
}

fv_polygon fv_polygon_of_image(const fv_image *image)
{
    if (!image)
        return (fv_polygon){0};
    const fv_image_info *info = fv_image_describe(image);
    return fv_polygon_of_box((fv_box){0, 0, (float)info->width, (float)info->height});
}

/* A convex polygon that loses a vertex only shrinks. */
static void add_vertex(fv_polygon *polygon, fv_point vertex)
{
    if (polygon->count < FV_MAX_VERTICES)
        polygon->vertices[polygon->count++] = vertex;
}

/* Sutherland-Hodgman: keeps the side on which line . (x, y, 1) is not negative. */
static void clip_by_line(fv_polygon *polygon, const double line[3])
{
    const fv_polygon given = *polygon;
    polygon->count = 0;
    for (int32_t i = 0; i < given.count; i++) {
        const fv_point a = given.vertices[i], b = given.vertices[(i + 1) % given.count];
        const double at_a = line[0] * a.x + line[1] * a.y + line[2];
        const double at_b = line[0] * b.x + line[1] * b.y + line[2];
        if (at_a >= 0)
            add_vertex(polygon, a);
        if (at_a * at_b < 0) {
            const double share = at_a / (at_a - at_b);
            add_vertex(polygon, (fv_point){a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)});
        }
    }
}

/* The box's sides are mapped as lines, since its corners may lie beyond a warp's horizon. */
void fv_polygon_clip(fv_polygon *polygon, const fv_transform *to_source, fv_box box)
{
    fv_transform back;
    if (polygon->count == 0 || !fv_transform_invert(to_source, &back)) {
        polygon->count = 0;
        return;
    }
    const double *x = back.m, *y = back.m + 3, *w = back.m + 6;
    /* A map and its negative are the same, so the centre tells which side is in front. */
    const double *m = to_source->m;
    const double sign =
        copysign(1, m[6] * (box.x0 + box.x1) / 2 + m[7] * (box.y0 + box.y1) / 2 + m[8]);
    double sides[4][3];
    for (int i = 0; i < 3; i++) {
        sides[0][i] = sign * (x[i] - box.x0 * w[i]);
        sides[1][i] = sign * (box.x1 * w[i] - x[i]);
        sides[2][i] = sign * (y[i] - box.y0 * w[i]);
        sides[3][i] = sign * (box.y1 * w[i] - y[i]);
    }
    for (int i = 0; i < 4; i++)
        clip_by_line(polygon, sides[i]);
}

fv_box fv_polygon_bounds(const fv_polygon *polygon)
{
    fv_box around = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (int32_t i = 0; i < polygon->count; i++) {
        const float x = (float)polygon->vertices[i].x, y = (float)polygon->vertices[i].y;
        around = (fv_box){fminf(around.x0, x), fminf(around.y0, y), fmaxf(around.x1, x),
                          fmaxf(around.y1, y)};
    }
    return polygon->count ? around : (fv_box){0};
}

bool fv_polygon_span(const fv_polygon *polygon, double y, double *left, double *right)
{
    *left = INFINITY;
    *right = -INFINITY;
    for (int32_t i = 0; i < polygon->count; i++) {
        const fv_point a = polygon->vertices[i], b = polygon->vertices[(i + 1) % polygon->count];
        if ((a.y <= y) == (b.y <= y))
            continue;
        const double x = a.x + (y - a.y) / (b.y - a.y) * (b.x - a.x);
        *left = fmin(*left, x);
        *right = fmax(*right, x);
    }
    return *left <= *right;
}
