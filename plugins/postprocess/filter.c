#include <fovea/plugin.h>

#include "common/condition.h"
#include "common/stationary.h"

#include <glib.h>

enum {
    ANY,
    MOVING,
    STATIONARY,
};

struct filter {
    fv_texts objects, labels, exclude;
    double min_score, min_size, max_size;
    int32_t motion;
    fv_map attributes;
};

static const fv_property properties[] = {
    FV_LABELS(
        struct filter, objects,
        .help = "Judge only objects with these labels; by default, all that are no one's children"),
    FV_LABELS(struct filter, labels, .help = "Keep only these labels"),
    FV_LABELS(struct filter, exclude, .help = "Drop these labels"),
    FV_NUMBER(struct filter, min_score, .min = 0, .max = 1, .help = "Drop objects that score less"),
    FV_NUMBER(struct filter, min_size, .min = 0, .max = FV_MAX_IMAGE_SIDE,
              .help = "Drop objects whose shorter side has fewer pixels"),
    FV_NUMBER(struct filter, max_size, .min = 1, .max = FV_MAX_IMAGE_SIDE,
              .help = "Drop objects whose longer side has more pixels"),
    FV_CHOICE(struct filter, motion, .choices = FV_CHOICES("any", "moving", "stationary"),
              .needs = FV_TRACKS,
              .help = "Keep only what `track` has marked `stationary`, or the rest"),
    FV_MAP(struct filter, attributes,
           .help = "Keep only objects with all of these, as in {colour: red, speed: \">50\"}"),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct filter *self = state;
    if (self->max_size && self->max_size < self->min_size)
        return fv_node_reject(
            node, "max_size",
            "'max_size' is below 'min_size', which would drop everything; raise it");
    return conditions_check(node, "attributes", self->attributes);
}

static bool passes(const struct filter *self, const fv_object *object)
{
    if (self->objects.count ? !fv_labels_include(self->objects, object->label)
                            : object->parent != 0)
        return true;
    const float width = object->box.x1 - object->box.x0, height = object->box.y1 - object->box.y0;
    return fv_labels_include(self->labels, object->label) &&
           !(self->exclude.count && fv_labels_include(self->exclude, object->label)) &&
           object->score >= (float)self->min_score && MIN(width, height) >= self->min_size &&
           (!self->max_size || MAX(width, height) <= self->max_size) &&
           (self->motion == ANY || is_stationary(object) == (self->motion == STATIONARY)) &&
           conditions_hold(self->attributes, object);
}

static fv_status process(fv_node *node G_GNUC_UNUSED, void *state, fv_packet *packet)
{
    g_autoptr(GHashTable) dropped = g_hash_table_new(NULL, NULL);
    const fv_object *object;
    /* Children come after their parents, and go with them. */
    for (size_t i = 0; (object = fv_packet_object(packet, i));) {
        if (!g_hash_table_contains(dropped, GUINT_TO_POINTER(object->parent)) &&
            passes(state, object)) {
            i++;
            continue;
        }
        g_hash_table_add(dropped, GUINT_TO_POINTER(object->id));
        fv_packet_remove_object(packet, i);
    }
    return FV_OK;
}

FV_PLUGIN(.name = "filter",
          .help = "Keep only the objects with a given label, score, size or attribute",
          .needs = FV_OBJECTS, .flags = FV_SEES_SKIPPED | FV_STATELESS,
          .state_size = sizeof(struct filter), .properties = FV_LIST(properties), .check = check,
          .process = process);
