#include "analytics/figure.h"
#include "analytics/roster.h"

/* A box that the frame clips has its anchor right on the edge of a zone that ends there. */
static const double edge_width = 0.5;

struct zones {
    fv_points points;
    fv_texts objects;
    double dwell, margin;
    int32_t anchor;

    const char *name;
    struct figure figure;
    struct roster roster;
    int32_t occupancy;
};

struct visitor {
    struct member member;
    bool inside, dwelt;
    double entered, last_inside;
};

static const fv_property properties[] = {
    FV_POINTS(struct zones, points, .required = true, .min_count = 3,
              .max_count = FIGURE_MAX_POINTS,
              .help = "The zone's corners in order, in pixels or in fractions of the frame"),
    FV_LABELS(struct zones, objects, .help = "Heed only objects with these labels"),
    FV_DURATION(struct zones, dwell,
                .help = "Raise a `dwell` event once a visit has lasted this long; 0 for none"),
    FV_NUMBER(struct zones, margin, .initial = 0.2, .min = 0, .max = 10,
              .help = "How far outside an object must get to leave, as a share of its longer side"),
    ANCHOR_PROPERTY(struct zones),
};

static fv_status check(fv_node *node, const void *state)
{
    return figure_check(node, &((const struct zones *)state)->points);
}

static fv_status report_stay(const struct zones *self, const struct visitor *visitor,
                             const char *type, fv_packet *packet)
{
    return report_event(
        packet, type, self->name, visitor->member.track, visitor->member.label,
        json_pack("{so}", "seconds", report_number(visitor->last_inside - visitor->entered)));
}

static fv_status leave(void *state, void *member, fv_packet *packet)
{
    struct zones *self = state;
    struct visitor *visitor = member;
    if (!visitor->inside)
        return FV_OK;
    visitor->inside = visitor->dwelt = false;
    self->occupancy--;
    return report_stay(self, visitor, "leave", packet);
}

/* Only a box that a model saw moves an object in or out. */
static fv_status move(struct zones *self, struct visitor *visitor, fv_box box, fv_packet *packet)
{
    const double distance = figure_distance(&self->figure, anchor_of(box, self->anchor));
    if (distance > edge_width + self->margin * longer_side_of(box))
        return leave(self, visitor, packet);
    if (visitor->inside || distance > edge_width)
        return FV_OK;
    visitor->inside = true;
    visitor->entered = self->roster.clock.now;
    self->occupancy++;
    return report_event(packet, EVENT_ENTER, self->name, visitor->member.track,
                        visitor->member.label, NULL);
}

static fv_status visit(void *state, void *member, fv_object *object, fv_packet *packet)
{
    struct zones *self = state;
    struct visitor *visitor = member;
    if (!object->predicted)
        FV_TRY(move(self, visitor, object->box, packet));
    if (!visitor->inside)
        return FV_OK;
    visitor->last_inside = self->roster.clock.now;
    const double seconds = visitor->last_inside - visitor->entered;
    if (self->dwell > 0 && !visitor->dwelt && seconds + CLOCK_SLACK >= self->dwell) {
        visitor->dwelt = true;
        FV_TRY(report_stay(self, visitor, "dwell", packet));
    }
    return fv_object_set_attribute(
        object, FV_OPTIONS(fv_attribute, .name = self->name, .class_id = -1, .value = seconds));
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    static const struct roster_calls calls = {sizeof(struct visitor), visit, leave};
    struct zones *self = state;
    self->name = fv_node_name(node);
    figure_place(&self->figure, node, &self->points, packet);
    const int32_t before = self->occupancy;
    FV_TRY(roster_follow(&self->roster, &calls, self, self->objects, packet));
    if (self->occupancy != before)
        FV_TRY(report_event(packet, "occupancy", self->name, 0, NULL,
                            json_pack("{si}", "count", self->occupancy)));
    g_autofree char *caption = g_strdup_printf("%s: %d", self->name, self->occupancy);
    return figure_show(&self->figure, packet, caption, self->occupancy > 0);
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    roster_clear(&((struct zones *)state)->roster);
}

FV_PLUGIN(.name = "zones", .help = "Tell when tracked objects enter, stay in and leave an area",
          .needs = FV_TRACKS, .makes = FV_EVENTS,
          .events = FV_CHOICES(EVENT_ENTER, "leave", "dwell", "occupancy"),
          .flags = FV_SEES_SKIPPED | FV_SEES_FAILED, .state_size = sizeof(struct zones),
          .properties = FV_LIST(properties), .check = check, .process = process, .stop = stop);
