#include "analytics/roster.h"
#include "common/condition.h"

struct alert {
    fv_texts objects;
    const char *zone;
    fv_map attributes;
    double min_height, held_for;

    const char *name;
    struct roster roster;
};

struct suspect {
    struct member member;
    bool meets, raised;
    double since;
};

static const fv_property properties[] = {
    FV_LABELS(struct alert, objects, .help = "The object has one of these labels"),
    FV_STEP(struct alert, zone, .needs = FV_EVENTS,
            .help = "It is in the zone of this earlier step"),
    FV_MAP(struct alert, attributes,
           .help = "Its attributes are such, as in {colour: red, speed: \">50\"}"),
    FV_NUMBER(struct alert, min_height, .min = 0, .max = FV_MAX_IMAGE_SIDE,
              .help = "Its box is this high, in pixels or as a fraction of the frame"),
    /* Spelt out, as its name cannot be a field's. */
    {.name = "for",
     .type = FV_TYPE_DURATION,
     .offset = offsetof(struct alert, held_for),
     .help = "How long all that must hold"},
};

static fv_status check(fv_node *node, const void *state)
{
    return conditions_check(node, "attributes", ((const struct alert *)state)->attributes);
}

static bool meets(const struct alert *self, const fv_object *object, const fv_image *image)
{
    const double unit = self->min_height <= 1 && image ? fv_image_describe(image)->height : 1;
    return fv_labels_include(self->objects, object->label) &&
           object->box.y1 - object->box.y0 >= self->min_height * unit &&
           (!self->zone || fv_object_find_attribute(object, self->zone)) &&
           conditions_hold(self->attributes, object);
}

static fv_status raise_alert(const struct alert *self, const fv_object *object, double seconds,
                             fv_packet *packet)
{
    const fv_box box = object->box;
    json_t *data =
        json_pack("{so s[oooo]}", "seconds", report_number(seconds), "box", report_number(box.x0),
                  report_number(box.y0), report_number(box.x1), report_number(box.y1));
    json_auto_t *attributes = json_object();
    const fv_attribute *found;
    for (size_t i = 0; (found = fv_object_attribute(object, i)); i++)
        json_object_set_new(attributes, found->name,
                            found->label ? json_string(found->label) : report_number(found->value));
    if (json_object_size(attributes))
        json_object_set(data, "attributes", attributes);
    return report_event(packet, EVENT_ALERT, self->name, object->track, object->label, data);
}

static fv_status visit(void *state, void *member, fv_object *object, fv_packet *packet)
{
    const struct alert *self = state;
    struct suspect *suspect = member;
    const double now = self->roster.clock.now;
    /* A predicted box neither breaks the condition nor proves that it still holds. */
    if (!object->predicted) {
        suspect->since = suspect->meets ? suspect->since : now;
        suspect->meets = meets(self, object, fv_packet_source_image(packet));
        if (suspect->meets && !suspect->raised &&
            now - suspect->since + CLOCK_SLACK >= self->held_for) {
            suspect->raised = true;
            FV_TRY(raise_alert(self, object, now - suspect->since, packet));
        }
    }
    if (!suspect->raised || !suspect->meets)
        return FV_OK;
    const fv_box box = object->box;
    const fv_point corners[] = {
        {box.x0, box.y1}, {box.x1, box.y1}, {box.x1, box.y0}, {box.x0, box.y0}};
    return fv_packet_add_shape(packet,
                               FV_OPTIONS(fv_shape, .kind = FV_SHAPE_POLYGON, .points = corners,
                                          .point_count = 4, .caption = self->name, .active = true));
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    static const struct roster_calls calls = {sizeof(struct suspect), visit, NULL};
    struct alert *self = state;
    self->name = fv_node_name(node);
    return roster_follow(&self->roster, &calls, self, (fv_texts){0}, packet);
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    roster_clear(&((struct alert *)state)->roster);
}

FV_PLUGIN(.name = "alert",
          .help = "Raise an event, once for each track, when conditions have held for a time",
          .needs = FV_TRACKS, .makes = FV_EVENTS, .events = FV_CHOICES(EVENT_ALERT),
          .flags = FV_SEES_SKIPPED | FV_SEES_FAILED, .state_size = sizeof(struct alert),
          .properties = FV_LIST(properties), .check = check, .process = process, .stop = stop);
