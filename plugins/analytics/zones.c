#include "analytics/points.h"
#include "analytics/roi.h"
#include "analytics/track_table.h"

#include <fovea/notify.h>

#include <string.h>

enum {
    UNKNOWN = -1,
    UNTOLD = -2,
    /* After a break, `track` may need this many looks to confirm those who are there. */
    LOOKS_TO_CONFIRM = 5,
};

struct zones {
    fv_points points;
    fv_texts objects;
    double dwell, margin;
    int32_t anchor;

    const char *name;
    const char *former_name; /* whose listeners have yet to hear that its number is gone */
    struct roi roi;
    struct track_table track_table;
    int32_t occupancy;
    int32_t told;  /* the last `occupancy` event's count, UNKNOWN or UNTOLD */
    int32_t looks; /* since the start or a break, up to LOOKS_TO_CONFIRM */
    int32_t value_requests;
    bool live;
};

struct visitor {
    struct track_entry entry;
    bool inside;  /* a visit has begun, and not ended */
    bool present; /* it is part of the occupancy: inside, and its track lasts */
    bool dwelt;
    int64_t first_track; /* of the visit */
    double entered, last_inside;
};

static const fv_property properties[] = {
    FV_POINTS(struct zones, points, .required = true, .min_count = 3, .max_count = ROI_MAX_POINTS,
              .help = "The zone's corners in order, in pixels or in fractions of the frame"),
    FV_LABELS(struct zones, objects, .help = "Use only objects with these labels"),
    FV_DURATION(struct zones, dwell,
                .help = "Raise a `dwell` event once a visit has lasted this long; 0 for none"),
    FV_NUMBER(struct zones, margin, .initial = 0.2, .min = 0, .max = 10,
              .help = "How far outside an object must get to leave, as a share of its longer side"),
    ANCHOR_PROPERTY(struct zones),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct zones *self = state;
    fv_node_declare_event(node, FV_OPTIONS(fv_event, .type = EVENT_ENTER), &self->objects);
    fv_node_declare_event(node, FV_OPTIONS(fv_event, .type = "occupancy"), NULL);
    return points_check(node, &self->points);
}

static fv_status start(fv_node *node, void *state)
{
    struct zones *self = state;
    self->name = fv_node_name(node);
    self->told = UNTOLD;
    return FV_OK;
}

static fv_status report_stay(const struct zones *self, const struct visitor *visitor,
                             const char *type, fv_packet *packet)
{
    const struct track_entry *entry = &visitor->entry;
    const bool relinked = visitor->first_track != entry->track;
    return report_event(packet, type, self->name, entry->track, entry->label,
                        json_pack("{so ss* so*}", "seconds",
                                  report_number(visitor->last_inside - visitor->entered), "reason",
                                  entry->end_reason, "entered_as",
                                  relinked ? json_integer(visitor->first_track) : NULL));
}

static void set_present(struct zones *self, struct visitor *visitor, bool present)
{
    self->occupancy += present - visitor->present;
    visitor->present = present;
}

static fv_status leave(void *state, void *entry, fv_packet *packet)
{
    struct visitor *visitor = entry;
    if (!visitor->inside)
        return FV_OK;
    visitor->inside = visitor->dwelt = false;
    set_present(state, visitor, false);
    return report_stay(state, visitor, "leave", packet);
}

static fv_status stay(struct zones *self, struct visitor *visitor, double time, fv_packet *packet)
{
    set_present(self, visitor, true);
    visitor->last_inside = time;
    if (self->dwell <= 0 || visitor->dwelt || time - visitor->entered + CLOCK_SLACK < self->dwell)
        return FV_OK;
    visitor->dwelt = true;
    return report_stay(self, visitor, "dwell", packet);
}

static double distance_of(const struct zones *self, fv_box box)
{
    return roi_distance(&self->roi, anchor_of(box, self->anchor)) - ROI_EDGE_WIDTH;
}

static fv_status enter(const struct zones *self, struct visitor *visitor, double time,
                       fv_packet *packet)
{
    visitor->inside = true;
    visitor->entered = visitor->last_inside = time;
    visitor->first_track = visitor->entry.track;
    return report_event(packet, EVENT_ENTER, self->name, visitor->entry.track, visitor->entry.label,
                        NULL);
}

/* At a low frame rate, an object can be before the zone in one frame and past it in the next. */
static fv_status pass_through(struct zones *self, struct visitor *visitor, struct track_box to,
                              fv_packet *packet)
{
    const struct track_box from = visitor->entry.tail.last;
    double shares[2];
    if (!visitor->entry.tail.started ||
        !roi_intersect(&self->roi, anchor_of(from.box, self->anchor),
                       anchor_of(to.box, self->anchor), shares))
        return FV_OK;
    FV_TRY(enter(self, visitor, from.time + shares[0] * (to.time - from.time), packet));
    return stay(self, visitor, from.time + shares[1] * (to.time - from.time), packet);
}

static fv_status move(void *state, void *entry, struct track_box detection, fv_packet *packet)
{
    struct zones *self = state;
    struct visitor *visitor = entry;
    const double distance = distance_of(self, detection.box);
    if (!visitor->inside)
        FV_TRY(distance <= 0 ? enter(self, visitor, detection.time, packet)
                             : pass_through(self, visitor, detection, packet));
    if (distance > self->margin * longer_side_of(detection.box))
        return leave(self, visitor, packet);
    return visitor->inside ? stay(self, visitor, detection.time, packet) : FV_OK;
}

static fv_status visit(void *state, void *entry, fv_object *object, fv_packet *packet)
{
    struct zones *self = state;
    struct visitor *visitor = entry;
    if (!visitor->inside)
        return FV_OK;
    if (object->predicted && !self->track_table.blind)
        FV_TRY(stay(self, visitor, self->track_table.clock.now, packet));
    return fv_object_set_attribute(object,
                                   FV_OPTIONS(fv_attribute, .name = self->name, .class_id = -1,
                                              .value = visitor->last_inside - visitor->entered));
}

/* Its visit stays open, for a new track to continue. */
static fv_status end(void *state, void *entry, fv_packet *packet G_GNUC_UNUSED)
{
    set_present(state, entry, false);
    return FV_OK;
}

static double fit(const void *state G_GNUC_UNUSED, const void *entry, struct track_box first)
{
    return track_tail_fit(&((const struct track_entry *)entry)->tail, first, VISIT_PROGRESS);
}

static bool has_untracked_inside(const struct zones *self, const fv_packet *packet)
{
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        if (!object->track && fv_labels_include(self->objects, object->label) &&
            distance_of(self, object->box) <= 0)
            return true;
    }
    return false;
}

/* The occupancy; UNKNOWN while nothing is seen; or UNTOLD while those inside await their tracks. */
static int32_t take_count(struct zones *self, const fv_packet *packet)
{
    const fv_frame *frame = fv_packet_frame(packet);
    if (frame->index >= 0 || !self->roi.count)
        self->live = frame->utc > 0 || (self->live && frame->last);
    if (self->track_table.blind || self->track_table.interrupted)
        self->looks = 0;
    /* Nobody asks who is there after the end of a file. */
    if (self->track_table.blind)
        return frame->last && !self->live ? UNTOLD : UNKNOWN;
    if (frame->searched && self->looks < LOOKS_TO_CONFIRM)
        self->looks = has_untracked_inside(self, packet) ? self->looks + 1 : LOOKS_TO_CONFIRM;
    return self->looks < LOOKS_TO_CONFIRM ? UNTOLD : self->occupancy;
}

static fv_status tell(struct zones *self, int32_t count, fv_packet *packet)
{
    if (count == UNTOLD || count == self->told)
        return FV_OK;
    /* Whoever listens to a camera may hold a number from its last run. A file starts from 0. */
    const bool is_news = self->live || self->told != UNTOLD || count != 0;
    self->told = count;
    if (!is_news)
        return FV_OK;
    return report_event(packet, "occupancy", self->name, 0, NULL,
                        json_pack("{so}", "count", count < 0 ? json_null() : json_integer(count)));
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    static const struct track_table_callbacks calls = {
        sizeof(struct visitor), .move = move, .visit = visit, .end = end, .fit = fit,
        .forget = leave};
    struct zones *self = state;
    if (self->former_name)
        FV_TRY(report_event(packet, "occupancy", g_steal_pointer(&self->former_name), 0, NULL,
                            json_pack("{sn}", "count")));
    if (self->value_requests != fv_node_value_requests(node))
        self->told = UNTOLD;
    self->value_requests = fv_node_value_requests(node);
    FV_TRY(roi_place(&self->roi, node, &self->points, packet));
    FV_TRY(track_table_follow(&self->track_table, &calls, self, self->objects, packet));
    const int32_t count = take_count(self, packet);
    FV_TRY(tell(self, count, packet));
    g_autofree char *caption = count < 0 ? g_strdup_printf("%s: ?", self->name)
                                         : g_strdup_printf("%s: %d", self->name, count);
    return roi_show(&self->roi, packet, caption, count > 0);
}

/* Visits go on, and those who are now outside leave when they are next seen. */
static void reconfigure(fv_node *node, void *state)
{
    struct zones *self = state;
    self->roi = (struct roi){0};
    if (strcmp(self->name, fv_node_name(node)) != 0 && self->told != UNTOLD) {
        self->former_name = self->name;
        self->told = UNTOLD;
    }
    self->name = fv_node_name(node);
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    track_table_clear(&((struct zones *)state)->track_table);
}

FV_PLUGIN(.name = "zones", .help = "Tell when tracked objects enter, stay in and leave an area",
          .needs = FV_TRACKS, .makes = FV_EVENTS,
          .events = FV_CHOICES(EVENT_ENTER, "leave", "dwell", "occupancy"),
          .flags = FV_SEES_SKIPPED | FV_SEES_FAILED, .state_size = sizeof(struct zones),
          .properties = FV_LIST(properties), .check = check, .start = start, .process = process,
          .stop = stop, .reconfigure = reconfigure);
