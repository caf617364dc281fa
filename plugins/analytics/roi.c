#include "analytics/roi.h"

#include "analytics/points.h"

#include <math.h>

fv_status roi_place(struct roi *self, const fv_node *node, const fv_points *points,
                    const fv_packet *packet)
{
    const fv_image *image = fv_packet_source_image(packet);
    const fv_image_info *info = image ? fv_image_describe(image) : NULL;
    self->changed = info && (info->width != self->width || info->height != self->height);
    if (!self->changed)
        return FV_OK;
    const fv_point size = {info->width, info->height};
    if (!points_are_pixels(points)) {
        self->unit = (fv_point){1, 1};
    } else if (!self->count) {
        FV_TRY(points_check_pixels(node, points, size));
        self->unit = size;
    } else if (!self->quiet) {
        fv_node_log(
            node, FV_LOG_WARNING,
            "the frame went from %dx%d to %dx%d, and its points are pixels; they are scaled "
            "with it",
            self->width, self->height, info->width, info->height);
    }
    self->width = info->width;
    self->height = info->height;
    self->count = points->count;
    for (size_t i = 0; i < points->count; i++)
        self->points[i] = (fv_point){points->items[i].x * (size.x / self->unit.x),
                                     points->items[i].y * (size.y / self->unit.y)};
    return FV_OK;
}

double roi_distance(const struct roi *self, fv_point point)
{
    if (polygon_encloses(self->points, self->count, point))
        return 0;
    double nearest = INFINITY;
    for (size_t i = 0; i < self->count; i++) {
        const fv_point a = self->points[i], b = self->points[(i + 1) % self->count];
        /* fmax() also disposes of the NaN that a repeated point gives. */
        const double share = fmin(fmax(share_along(a, b, point), 0), 1);
        nearest = fmin(nearest, hypot(a.x + share * (b.x - a.x) - point.x,
                                      a.y + share * (b.y - a.y) - point.y));
    }
    return nearest;
}

bool roi_intersect(const struct roi *self, fv_point from, fv_point to, double shares[2])
{
    shares[0] = INFINITY;
    shares[1] = -INFINITY;
    const fv_point way = {to.x - from.x, to.y - from.y};
    for (size_t i = 0; i < self->count; i++) {
        const fv_point a = self->points[i], b = self->points[(i + 1) % self->count];
        const fv_point edge = {b.x - a.x, b.y - a.y}, apart = {a.x - from.x, a.y - from.y};
        const double area = way.x * edge.y - way.y * edge.x;
        if (area == 0)
            continue;
        const double of_way = (apart.x * edge.y - apart.y * edge.x) / area;
        const double of_edge = (apart.x * way.y - apart.y * way.x) / area;
        if (of_way >= 0 && of_way <= 1 && of_edge >= -1e-6 && of_edge <= 1 + 1e-6) {
            shares[0] = fmin(shares[0], of_way);
            shares[1] = fmax(shares[1], of_way);
        }
    }
    return shares[0] <= shares[1];
}

fv_status roi_show(const struct roi *self, fv_packet *packet, const char *caption, bool active)
{
    if (!self->count || !fv_packet_source_image(packet))
        return FV_OK;
    return fv_packet_add_shape(
        packet, FV_OPTIONS(fv_shape, .kind = self->count == 2 ? FV_SHAPE_LINE : FV_SHAPE_POLYGON,
                           .points = self->points, .point_count = self->count, .caption = caption,
                           .active = active));
}
