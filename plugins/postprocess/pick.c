#include <fovea/plugin.h>

#include "common/boxes.h"

#include <glib.h>

struct pick {
    fv_numbers classes;
    double min_score, min_area, max_area;
    int32_t largest, smallest;
    bool children;
};

static const fv_property properties[] = {
    FV_NUMBERS(struct pick, classes, .min = 0, .max = INT32_MAX,
               .help = "Keep only these class numbers"),
    FV_NUMBER(struct pick, min_score, .min = 0, .max = 1, .help = "Drop objects that score less"),
    FV_NUMBER(struct pick, min_area, .min = 0, .max = INT32_MAX,
              .help = "Drop objects with fewer square pixels"),
    FV_NUMBER(struct pick, max_area, .min = 1, .max = INT32_MAX, .help = "Drop those with more"),
    FV_INT(struct pick, largest, .min = 1, .max = INT32_MAX,
           .help = "Of the rest, keep this many of the largest"),
    FV_INT(struct pick, smallest, .min = 1, .max = INT32_MAX,
           .help = "Or of the smallest; with both, those of either kind"),
    FV_BOOL(struct pick, children,
            .help = "Choose among the objects that have a parent, and not among the others"),
};

static bool qualifies(const struct pick *self, const fv_object *object)
{
    bool listed = self->classes.count == 0;
    for (size_t i = 0; i < self->classes.count; i++)
        listed |= self->classes.items[i] == object->class_id;
    const float area = box_area(object->box);
    return listed && object->score >= (float)self->min_score && area >= self->min_area &&
           (!self->max_area || area <= self->max_area);
}

static int by_area(const void *left, const void *right)
{
    const float a = box_area((*(const fv_object *const *)left)->box);
    const float b = box_area((*(const fv_object *const *)right)->box);
    return (a > b) - (a < b);
}

static fv_status process(fv_node *node G_GNUC_UNUSED, void *state, fv_packet *packet)
{
    const struct pick *self = state;
    g_autoptr(GHashTable) dropped = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        if ((object->parent != 0) != self->children)
            continue;
        if (qualifies(self, object))
            g_ptr_array_add(rest, (void *)object);
        else
            g_hash_table_add(dropped, GUINT_TO_POINTER(object->id));
    }
    g_ptr_array_sort(rest, by_area);
    const int64_t end = self->largest || self->smallest ? (int64_t)rest->len - self->largest : 0;
    for (int64_t i = self->smallest; i < end; i++)
        g_hash_table_add(dropped, GUINT_TO_POINTER(((const fv_object *)rest->pdata[i])->id));
    /* Children come after their parents, and go with them. */
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        if (g_hash_table_contains(dropped, GUINT_TO_POINTER(object->parent)))
            g_hash_table_add(dropped, GUINT_TO_POINTER(object->id));
    }
    for (size_t i = fv_packet_object_count(packet); i-- > 0;) {
        if (g_hash_table_contains(dropped, GUINT_TO_POINTER(fv_packet_object(packet, i)->id)))
            fv_packet_remove_object(packet, i);
    }
    return FV_OK;
}

FV_PLUGIN(.name = "pick", .help = "Keep objects by class number or area, or only the largest few",
          .needs = FV_OBJECTS, .flags = FV_SEES_SKIPPED | FV_STATELESS,
          .state_size = sizeof(struct pick), .properties = FV_LIST(properties), .process = process);
