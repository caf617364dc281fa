#include "analytics/points.h"

#include "analytics/geometry.h"

#include <math.h>

/* Fractions may reach past the frame's edge; an ROI of two pixels would be of no use. */
static const double largest_fraction = 2;
static const double largest_pixel = 1e6;
static const double usual_overhang = 0.1; /* of the frame, for pixels that reach past its edge */

static double reach_of(const fv_points *points)
{
    double reach = 0;
    for (size_t i = 0; i < points->count; i++)
        reach = fmax(reach, fmax(fabs(points->items[i].x), fabs(points->items[i].y)));
    return reach;
}

bool points_are_pixels(const fv_points *points)
{
    return reach_of(points) > largest_fraction;
}

/* Narrows `range`, a part of the way from `a` to `b`, to where that lies between 0 and `limit`. */
static void clip(double a, double b, double limit, double range[2])
{
    if (a == b) {
        range[1] = a >= 0 && a <= limit ? range[1] : -1;
        return;
    }
    const double at_zero = a / (a - b), at_limit = (a - limit) / (a - b);
    range[0] = fmax(range[0], fmin(at_zero, at_limit));
    range[1] = fmin(range[1], fmax(at_zero, at_limit));
}

static bool touches_frame(const fv_points *points, fv_point size)
{
    for (size_t i = 0; i < points->count; i++) {
        const fv_point a = points->items[i], b = points->items[(i + 1) % points->count];
        double range[2] = {0, 1};
        clip(a.x, b.x, size.x, range);
        clip(a.y, b.y, size.y, range);
        if (range[0] < range[1])
            return true;
    }
    return polygon_encloses(points->items, points->count, (fv_point){0, 0});
}

static bool is_fraction(double value)
{
    return value > 0 && value < 1;
}

/* Among pixels, a point with a fraction in it; NULL if there is none. `*certain` is false if it may
 * well be a place within a pixel of the frame's edge, as [0.5, 300] may. */
static const fv_point *find_fraction(const fv_points *points, bool *certain)
{
    fv_point reach = {0, 0};
    bool subpixel = false;
    for (size_t i = 0; i < points->count; i++) {
        const double x = fabs(points->items[i].x), y = fabs(points->items[i].y);
        reach = (fv_point){fmax(reach.x, x), fmax(reach.y, y)};
        subpixel |=
            (x > largest_fraction && x != floor(x)) || (y > largest_fraction && y != floor(y));
    }
    const fv_point *doubtful = NULL;
    for (size_t i = 0; i < points->count; i++) {
        const fv_point *point = &points->items[i];
        if (!is_fraction(point->x) && !is_fraction(point->y))
            continue;
        /* Nobody means an ROI that lies within two pixels of an edge. */
        *certain = fmin(reach.x, reach.y) <= largest_fraction ||
                   (!subpixel && fmax(fabs(point->x), fabs(point->y)) <= largest_fraction);
        if (*certain)
            return point;
        if (!subpixel || (is_fraction(point->x) && is_fraction(point->y)))
            doubtful = point;
    }
    return doubtful;
}

fv_status points_check(fv_node *node, const fv_points *points)
{
    const fv_point *all = points->items;
    const double reach = reach_of(points);
    if (reach > largest_pixel)
        return fv_node_reject(node, "points", "%g is far outside any frame", reach);
    const bool pixels = points_are_pixels(points);
    bool certain = false;
    const fv_point *fraction = pixels ? find_fraction(points, &certain) : NULL;
    if (fraction && certain)
        return fv_node_reject(node, "points",
                              "[%g, %g] has a fraction of the frame, and %g looks like pixels; "
                              "give all the points one way",
                              fraction->x, fraction->y, reach);
    size_t other = 0;
    bool wide = points->count == 2;
    for (size_t i = 0; i < points->count; i++) {
        const fv_point point = all[i];
        if (other)
            wide |= fabs(distance_right_of(all[0], all[other], point)) > 1e-6;
        else if (hypot(point.x - all[0].x, point.y - all[0].y) > 1e-6)
            other = i;
    }
    if (!other)
        return fv_node_reject(node, "points", "these points are all in one place; move them apart");
    if (!wide)
        return fv_node_reject(node, "points",
                              "these points lie on one line, and enclose nothing; move one");
    const double limit = pixels ? largest_pixel : 1;
    if (!touches_frame(points, (fv_point){limit, limit}))
        return fv_node_reject(node, "points",
                              "these points lie outside the frame, which goes from [0, 0] at its "
                              "top left to %s",
                              pixels ? "its width and height" : "[1, 1]");
    return FV_OK;
}

fv_status points_check_pixels(const fv_node *node, const fv_points *points, fv_point size)
{
    if (!touches_frame(points, size))
        return fv_fail(FV_BAD_DATA,
                       "its points lie outside this %gx%g frame; fractions of 1 fit any size",
                       size.x, size.y);
    bool certain;
    const fv_point *fraction = find_fraction(points, &certain);
    if (fraction)
        fv_node_log(node, FV_LOG_WARNING,
                    "[%g, %g] is taken as pixels, like its other points, and not as a fraction of "
                    "the frame",
                    fraction->x, fraction->y);
    for (size_t i = 0; i < points->count; i++) {
        const fv_point point = points->items[i];
        if (fmax(fabs(point.x / size.x - 0.5), fabs(point.y / size.y - 0.5)) >
            0.5 + usual_overhang) {
            fv_node_log(node, FV_LOG_WARNING,
                        "[%g, %g] lies outside this %gx%g frame; fractions of 1 fit any size",
                        point.x, point.y, size.x, size.y);
            break;
        }
    }
    return FV_OK;
}
