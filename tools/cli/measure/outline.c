#include "measure/outline.h"

#include <math.h>

static void free_outline(void *data)
{
    struct outline *outline = data;
    g_clear_pointer(&outline->points, g_array_unref);
    g_clear_pointer(&outline->mask, g_array_unref);
    g_clear_pointer(&outline->polygons, g_ptr_array_unref);
    g_free(outline);
}

GPtrArray *outlines_new(void)
{
    return g_ptr_array_new_with_free_func(free_outline);
}

struct outline *outline_new(GPtrArray *owner)
{
    struct outline *outline = g_new0(struct outline, 1);
    g_ptr_array_add(owner, outline);
    return outline;
}

void outline_add_point(struct outline *outline, double x, double y)
{
    if (!outline->points)
        outline->points = g_array_new(FALSE, FALSE, sizeof(fv_point));
    g_array_append_vals(outline->points, &(fv_point){x, y}, 1);
}

void outline_add_polygon(struct outline *outline, const double *numbers, size_t count)
{
    if (!outline->polygons)
        outline->polygons = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    GArray *points = g_array_sized_new(FALSE, FALSE, sizeof(fv_point), count / 2);
    for (size_t i = 0; i + 1 < count; i += 2)
        g_array_append_vals(points, &(fv_point){numbers[i], numbers[i + 1]}, 1);
    g_ptr_array_add(outline->polygons, points);
}

static void add_rounded(struct outline *outline, double x, double y)
{
    outline_add_point(outline, round(x * 10) / 10, round(y * 10) / 10);
}

struct outline *outline_of_object(GPtrArray *owner, const fv_object *object, enum outline_kind kind,
                                  int32_t height)
{
    const fv_mask *mask = kind == OUTLINE_MASK ? fv_object_mask(object) : NULL;
    const fv_point *corners = kind == OUTLINE_CORNERS ? fv_object_corners(object) : NULL;
    const size_t keypoints = kind == OUTLINE_KEYPOINTS ? object->keypoint_count : 0;
    if (!mask && !corners && !keypoints)
        return NULL;
    struct outline *outline = outline_new(owner);
    if (mask)
        outline->mask = spans_of_mask(*mask, height);
    for (size_t i = 0; corners && i < 4; i++)
        add_rounded(outline, corners[i].x, corners[i].y);
    for (size_t i = 0; i < keypoints; i++)
        add_rounded(outline, object->keypoints[i].x, object->keypoints[i].y);
    return outline;
}

static GArray *scaled(const GArray *points, fv_point scale)
{
    GArray *copy = g_array_copy((GArray *)points);
    for (guint i = 0; i < copy->len; i++) {
        g_array_index(copy, fv_point, i).x *= scale.x;
        g_array_index(copy, fv_point, i).y *= scale.y;
    }
    return copy;
}

struct outline *outline_in_pixels(GPtrArray *owner, const struct outline *truth, fv_point scale,
                                  int32_t width, int32_t height)
{
    struct outline *outline = outline_new(owner);
    if (truth->points)
        outline->points = scaled(truth->points, scale);
    if (truth->mask || truth->polygons)
        outline->mask = truth->mask ? g_array_copy(truth->mask) : spans_new();
    for (guint i = 0; truth->polygons && i < truth->polygons->len; i++) {
        g_autoptr(GArray) points = scaled(truth->polygons->pdata[i], scale);
        spans_add_polygon(outline->mask, (fv_point *)points->data, points->len, width, height);
    }
    return outline;
}
