#include "analytics/points.h"
#include "analytics/roi.h"
#include "common/objects.h"

static const uint32_t outline_color = 0xff9aa0a6, fill_color = 0x40202124;

struct ignore {
    fv_points points;
    fv_texts objects;
    int32_t anchor;

    struct roi roi;
};

static const fv_property properties[] = {
    FV_POINTS(struct ignore, points, .required = true, .min_count = 3, .max_count = ROI_MAX_POINTS,
              .help = "The area's corners in order, in pixels or in fractions of the frame"),
    FV_LABELS(struct ignore, objects,
              .help = "Drop only objects with these labels; by default, all that are no one's "
                      "children"),
    ANCHOR_PROPERTY(struct ignore),
};

static fv_status check(fv_node *node, const void *state)
{
    return points_check(node, &((const struct ignore *)state)->points);
}

static bool is_ignored(const struct ignore *self, const fv_object *object)
{
    return (self->objects.count ? fv_labels_include(self->objects, object->label)
                                : !object->parent) &&
           roi_distance(&self->roi, anchor_of(object->box, self->anchor)) <= ROI_EDGE_WIDTH;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct ignore *self = state;
    FV_TRY(roi_place(&self->roi, node, &self->points, packet));
    if (!self->roi.count || !fv_packet_source_image(packet))
        return FV_OK;
    g_autoptr(GHashTable) dropped = g_hash_table_new(NULL, NULL);
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        if (is_ignored(self, object))
            g_hash_table_add(dropped, GUINT_TO_POINTER(object->id));
    }
    remove_objects(packet, dropped);
    return fv_packet_add_shape(packet, FV_OPTIONS(fv_shape, .kind = FV_SHAPE_POLYGON,
                                                  .points = self->roi.points,
                                                  .point_count = self->roi.count,
                                                  .color = outline_color, .fill = fill_color));
}

FV_PLUGIN(.name = "ignore",
          .help = "Drop the objects that stand in an area; it goes before `track`",
          .needs = FV_OBJECTS, .flags = FV_SEES_SKIPPED | FV_SEES_FAILED,
          .state_size = sizeof(struct ignore), .properties = FV_LIST(properties), .check = check,
          .process = process);
