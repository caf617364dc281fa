#include "analytics/figure.h"

#include <glib.h>
#include <math.h>

/* Fractions may reach past the frame's edge; a figure of two pixels would be of no use. */
static const double largest_fraction = 2;
static const double largest_pixel = 1e6;

static double reach_of(const fv_points *points)
{
    double reach = 0;
    for (size_t i = 0; i < points->count; i++)
        reach = fmax(reach, fmax(fabs(points->items[i].x), fabs(points->items[i].y)));
    return reach;
}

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

fv_status figure_check(fv_node *node, const fv_points *points)
{
    const fv_point *all = points->items;
    const double reach = reach_of(points);
    if (reach > largest_pixel)
        return fv_node_reject(node, "points", "%g is far outside any frame", reach);
    size_t other = 0;
    bool wide = points->count == 2;
    for (size_t i = 0; i < points->count; i++) {
        const fv_point point = all[i];
        if (reach > largest_fraction && point.x > 0 && point.x < 1 && point.y > 0 && point.y < 1)
            return fv_node_reject(node, "points",
                                  "[%g, %g] looks like fractions of the frame, and %g like pixels; "
                                  "give all the points one way",
                                  point.x, point.y, reach);
        if (other)
            wide |= fabs(distance_right_of(all[0], all[other], point)) > 1e-6;
        else if (hypot(point.x - all[0].x, point.y - all[0].y) > 1e-6)
            other = i;
    }
    if (!other)
        return fv_node_reject(node, "points", "these points are all in one place; move them apart");
    return wide ? FV_OK
                : fv_node_reject(node, "points",
                                 "these points lie on one line, and enclose nothing; move one");
}

bool figure_place(struct figure *self, const fv_node *node, const fv_points *points,
                  const fv_packet *packet)
{
    const fv_image *image = fv_packet_source_image(packet);
    const fv_image_info *info = image ? fv_image_describe(image) : NULL;
    if (!info || (info->width == self->width && info->height == self->height))
        return false;
    const bool fractions = reach_of(points) <= largest_fraction;
    if (!fractions && self->count)
        fv_node_log(node, FV_LOG_WARNING,
                    "the frame went from %dx%d to %dx%d, and its points are pixels; fractions of 1 "
                    "fit any size",
                    self->width, self->height, info->width, info->height);
    self->width = info->width;
    self->height = info->height;
    self->count = points->count;
    fv_point least = {INFINITY, INFINITY};
    for (size_t i = 0; i < points->count; i++) {
        const fv_point given = points->items[i];
        self->points[i] =
            fractions ? (fv_point){given.x * info->width, given.y * info->height} : given;
        least = (fv_point){fmin(least.x, self->points[i].x), fmin(least.y, self->points[i].y)};
    }
    if (points->count && (least.x > info->width || least.y > info->height))
        fv_node_log(node, FV_LOG_WARNING,
                    "its points lie outside this %dx%d frame; fractions of 1 fit any size",
                    info->width, info->height);
    return true;
}

double figure_distance(const struct figure *self, fv_point point)
{
    bool inside = false;
    double nearest = INFINITY;
    for (size_t i = 0; i < self->count; i++) {
        const fv_point a = self->points[i], b = self->points[(i + 1) % self->count];
        if ((a.y > point.y) != (b.y > point.y))
            inside ^= point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x);
        /* fmax() also disposes of the NaN that a repeated point gives. */
        const double share = fmin(fmax(share_along(a, b, point), 0), 1);
        nearest = fmin(nearest, hypot(a.x + share * (b.x - a.x) - point.x,
                                      a.y + share * (b.y - a.y) - point.y));
    }
    return inside ? 0 : nearest;
}

fv_status figure_show(const struct figure *self, fv_packet *packet, const char *caption,
                      bool active)
{
    if (!self->count || !fv_packet_source_image(packet))
        return FV_OK;
    return fv_packet_add_shape(
        packet, FV_OPTIONS(fv_shape, .kind = self->count == 2 ? FV_SHAPE_LINE : FV_SHAPE_POLYGON,
                           .points = self->points, .point_count = self->count, .caption = caption,
                           .active = active));
}

fv_point anchor_of(fv_box box, int32_t anchor)
{
    return (fv_point){(box.x0 + box.x1) / 2.0,
                      anchor == ANCHOR_CENTER ? (box.y0 + box.y1) / 2.0 : box.y1};
}

double longer_side_of(fv_box box)
{
    return MAX(box.x1 - box.x0, box.y1 - box.y0);
}
