#include "analytics/schedule.h"
#include "analytics/track_table.h"
#include "common/boxes.h"
#include "common/condition.h"

#include <fovea/notify.h>

#include <math.h>

enum {
    MAX_UNTRACKED = 4096,
};

/* A crowd that is smaller for less than this many seconds is still the same one. */
static const double time_to_disperse = 5;

static const uint32_t alarm_color = 0xffe8202c;

struct alert {
    fv_texts objects;
    const char *zone;
    fv_map attributes;
    double min_height, held_for, cooldown;
    int32_t more_than;
    fv_texts schedule;
    const char *timezone;

    const char *name;
    struct schedule *hours; /* NULL for always */
    GTimeZone *clock_zone;
    bool is_armed; /* for the packet at hand */
    bool has_warned, has_loaded;
    int64_t raised_count;
    double raised_at;
    double earlier_utc; /* of the last alert before a restart, or 0 */

    /* With `more_than`. */
    bool counts;
    struct crowd {
        int32_t size;
        bool is_large, raised;
        double since; /* it has been large, or has not */
    } crowd;

    struct track_table track_table;
    /* The latest detections with no track whose attributes met the conditions, the newest first.
     * The path of a new track has only their boxes. */
    GQueue untracked;
};

struct suspect {
    struct track_entry entry;
    bool meets, raised;
    bool counted; /* in the crowd */
    double since, raised_at;
    int64_t track; /* that was last judged */
};

static const fv_property properties[] = {
    FV_LABELS(struct alert, objects, .help = "The object has one of these labels"),
    FV_STEP(struct alert, zone, .needs = FV_EVENTS,
            .help = "It is in the zone of this earlier step"),
    FV_MAP(struct alert, attributes,
           .help = "Its attributes are such, as in {colour: red, speed: \">50\"}"),
    FV_NUMBER(struct alert, min_height, .min = 0, .max = FV_MAX_IMAGE_SIDE,
              .help = "Its box is this high, in pixels or as a fraction of the frame"),
    FV_INT(struct alert, more_than, .initial = -1, .min = 0, .max = 10000,
           .help = "If it is given, raise one alert when there are more than so many such objects "
                   "at once, and none for each"),
    /* Spelt out, as its name cannot be a field's. */
    {.name = "for",
     .type = FV_TYPE_DURATION,
     .offset = offsetof(struct alert, held_for),
     .help = "How long all that must hold"},
    FV_DURATION(struct alert, cooldown,
                .help = "After an alert, hold back the next for this long; it comes then if its "
                        "conditions still hold"),
    FV_TEXTS(struct alert, schedule,
             .help = "When a live stream raises alerts, as in [\"mon-fri 18:00-08:00\", "
                     "\"sat,sun\"]; by default, always"),
    FV_TEXT(struct alert, timezone,
            .help = "Of the schedule, such as Europe/Berlin; by default, the machine's"),
};

static fv_status read_schedule(fv_node *node, const struct alert *self, struct schedule *hours,
                               GTimeZone **zone)
{
    for (size_t i = 0; i < self->schedule.count; i++) {
        if (schedule_add(hours, self->schedule.items[i]) != FV_OK)
            return fv_node_reject(node, "schedule", "%s", fv_error_message());
    }
    if (schedule_find_zone(self->timezone, zone) != FV_OK)
        return fv_node_reject(node, "timezone", "%s", fv_error_message());
    return FV_OK;
}

static fv_status check(fv_node *node, const void *state)
{
    const struct alert *self = state;
    if (self->timezone && !self->schedule.count)
        return fv_node_reject(node, "timezone", "it is for a 'schedule'; add one, or remove it");
    fv_node_declare_event(node, FV_OPTIONS(fv_event, .type = EVENT_ALERT),
                          fv_node_has(node, "more_than") ? NULL : &self->objects);
    g_autoptr(GTimeZone) zone = NULL;
    FV_TRY(read_schedule(node, self, &(struct schedule){0}, &zone));
    return conditions_check(node, "attributes", self->attributes);
}

static void clear_schedule(struct alert *self)
{
    g_clear_pointer(&self->hours, g_free);
    g_clear_pointer(&self->clock_zone, g_time_zone_unref);
}

static fv_status configure(fv_node *node, void *state)
{
    struct alert *self = state;
    self->name = fv_node_name(node);
    self->counts = fv_node_has(node, "more_than");
    clear_schedule(self);
    if (!self->schedule.count)
        return FV_OK;
    self->hours = g_new0(struct schedule, 1);
    return read_schedule(node, self, self->hours, &self->clock_zone);
}

/* Those that it has raised an alert for get no second one, and the cooldown runs on. */
static void reconfigure(fv_node *node, void *state)
{
    if (configure(node, state) == FV_OK)
        return;
    fv_node_log(node, FV_LOG_WARNING, "%s; raising alerts at all hours", fv_error_message());
    clear_schedule(state);
}

static bool is_on_schedule(const fv_node *node, struct alert *self, const fv_frame *frame)
{
    if (self->hours && frame->utc > 0)
        return schedule_holds(self->hours, self->clock_zone, frame->utc);
    if (self->hours && frame->index >= 0 && !self->has_warned) {
        fv_node_log(node, FV_LOG_WARNING,
                    "a file has no time of day, so its alerts come whatever the 'schedule'");
        self->has_warned = true;
    }
    return true;
}

static bool cools_from_earlier_run(fv_node *node, struct alert *self, const fv_frame *frame)
{
    if (!self->has_loaded && self->cooldown > 0 && frame->utc > 0) {
        g_autofree char *saved = fv_node_load_state(node);
        self->earlier_utc = saved ? g_ascii_strtod(saved, NULL) : 0;
        self->has_loaded = true;
    }
    const double age = frame->utc - self->earlier_utc;
    return self->earlier_utc > 0 && age >= 0 && age < self->cooldown;
}

/* If so, the cooldown begins. */
static bool is_due(struct alert *self, double since)
{
    const double now = self->track_table.clock.now;
    if (!self->is_armed || now - since + CLOCK_SLACK < self->held_for ||
        (self->raised_count && now - self->raised_at + CLOCK_SLACK < self->cooldown))
        return false;
    self->raised_count++;
    self->raised_at = now;
    return true;
}

static bool is_high_enough(const struct alert *self, fv_box box, const fv_packet *packet)
{
    const fv_image *image = fv_packet_source_image(packet);
    const double unit = self->min_height <= 1 && image ? fv_image_describe(image)->height : 1;
    return box.y1 - box.y0 >= self->min_height * unit;
}

static void note_untracked(struct alert *self, const fv_packet *packet)
{
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        if (object->track || object->predicted || !conditions_hold(self->attributes, object))
            continue;
        const struct track_box detection = {self->track_table.clock.now, object->box};
        g_queue_push_head(&self->untracked, g_memdup2(&detection, sizeof detection));
        if (self->untracked.length > MAX_UNTRACKED)
            g_free(g_queue_pop_tail(&self->untracked));
    }
}

static bool had_attributes(const struct alert *self, struct track_box detection)
{
    for (const GList *link = self->untracked.head; link; link = link->next) {
        const struct track_box *noted = link->data;
        if (fabs(noted->time - detection.time) < CLOCK_SLACK &&
            box_overlap(noted->box, detection.box) > 0.99)
            return true;
    }
    return !self->attributes.count;
}

static void note_verdict(struct suspect *suspect, bool meets, double time)
{
    suspect->since = suspect->meets ? suspect->since : time;
    suspect->meets = meets;
}

/* For the path from before a track was confirmed. `visit` judges the rest, and label and zone. */
static fv_status move(void *state, void *entry, struct track_box detection, fv_packet *packet)
{
    const struct alert *self = state;
    if (detection.time < self->track_table.clock.now)
        note_verdict(entry,
                     is_high_enough(self, detection.box, packet) && had_attributes(self, detection),
                     detection.time);
    return FV_OK;
}

static void judge(const struct alert *self, struct suspect *suspect, const fv_object *object,
                  const fv_packet *packet)
{
    const double now = self->track_table.clock.now;
    const fv_attribute *stay = self->zone ? fv_object_find_attribute(object, self->zone) : NULL;
    note_verdict(suspect,
                 fv_labels_include(self->objects, object->label) && (stay || !self->zone) &&
                     is_high_enough(self, object->box, packet) &&
                     conditions_hold(self->attributes, object),
                 now);
    if (stay)
        suspect->since = fmax(suspect->since, now - stay->value);
    if (suspect->track != object->track)
        suspect->raised &= stay && now - stay->value < suspect->raised_at + CLOCK_SLACK;
    suspect->track = object->track;
}

/* A new track takes over only as it takes over a visit to the zone. Without that, a wrong guess
 * would cost the next one to come its alert. */
static double fit(const void *state G_GNUC_UNUSED, const void *entry, struct track_box first)
{
    return track_tail_fit(&((const struct track_entry *)entry)->tail, first, VISIT_PROGRESS);
}

static fv_status raise_alert(const struct alert *self, const fv_object *object, double seconds,
                             fv_packet *packet)
{
    json_t *data =
        json_pack("{so so}", "seconds", report_number(seconds), "box", report_box(object->box));
    json_auto_t *attributes = json_object();
    const fv_attribute *found;
    for (size_t i = 0; (found = fv_object_attribute(object, i)); i++)
        json_object_set_new(attributes, found->name,
                            found->label ? json_string(found->label) : report_number(found->value));
    if (json_object_size(attributes))
        json_object_set(data, "attributes", attributes);
    return report_event(packet, EVENT_ALERT, self->name, object->track, object->label, data);
}

/* Shows on an object for as long as it meets the conditions of its alert. */
struct mark {
    fv_box box;
    const char *name;
};

static void own_mark(void *value)
{
    ((struct mark *)value)->name = g_strdup(((struct mark *)value)->name);
}

static void clear_mark(void *value)
{
    g_free((void *)((struct mark *)value)->name);
}

static void draw_mark(const void *value, fv_display_list *list)
{
    const struct mark *mark = value;
    const fv_point corners[] = {{mark->box.x0, mark->box.y0}, {mark->box.x1, mark->box.y1}};
    fv_display_list_add(list, FV_OPTIONS(fv_shape, .kind = FV_SHAPE_BOX, .points = corners,
                                         .point_count = 2, .caption = mark->name, .active = true));
}

static const fv_meta_type mark_type = {.struct_size = sizeof(fv_meta_type),
                                       .name = "fovea.alert",
                                       .size = sizeof(struct mark),
                                       .many = true,
                                       .own = own_mark,
                                       .clear = clear_mark,
                                       .draw = draw_mark};

static void set_counted(struct alert *self, struct suspect *suspect, bool counted)
{
    self->crowd.size += counted - suspect->counted;
    suspect->counted = counted;
}

static fv_status visit(void *state, void *entry, fv_object *object, fv_packet *packet)
{
    struct alert *self = state;
    struct suspect *suspect = entry;
    const double now = self->track_table.clock.now;
    /* A predicted box neither breaks the condition nor proves that it still holds. */
    if (!object->predicted) {
        judge(self, suspect, object, packet);
        set_counted(self, suspect, suspect->meets);
        if (!self->counts && suspect->meets && !suspect->raised && is_due(self, suspect->since)) {
            suspect->raised = true;
            suspect->raised_at = now;
            FV_TRY(raise_alert(self, object, now - suspect->since, packet));
        }
    }
    if (!suspect->raised || !suspect->meets)
        return FV_OK;
    return fv_object_add_meta(object, &mark_type, &(struct mark){object->box, self->name}, NULL);
}

/* As in a zone, one that is hidden is counted until its track ends. */
static fv_status end(void *state, void *entry, fv_packet *packet G_GNUC_UNUSED)
{
    set_counted(state, entry, false);
    return FV_OK;
}

static fv_status watch_crowd(struct alert *self, fv_packet *packet)
{
    struct crowd *crowd = &self->crowd;
    const double now = self->track_table.clock.now;
    const bool blind = self->track_table.blind, is_large = !blind && crowd->size > self->more_than;
    if (is_large != crowd->is_large || blind)
        crowd->since = now;
    crowd->is_large = is_large;
    crowd->raised &= is_large || now - crowd->since < time_to_disperse;
    if (is_large && !crowd->raised && fv_packet_frame(packet)->searched &&
        is_due(self, crowd->since)) {
        crowd->raised = true;
        FV_TRY(report_event(packet, EVENT_ALERT, self->name, 0, NULL,
                            json_pack("{so si}", "seconds", report_number(now - crowd->since),
                                      "count", crowd->size)));
    }
    if (!is_large || !crowd->raised)
        return FV_OK;
    g_autofree char *caption = g_strdup_printf("%s: %d", self->name, crowd->size);
    return fv_packet_add_shape(packet, FV_OPTIONS(fv_shape, .kind = FV_SHAPE_NOTE,
                                                  .caption = caption, .color = alarm_color));
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct alert *self = state;
    const struct track_table_callbacks calls = {sizeof(struct suspect), .move = move,
                                                .visit = visit, .end = end,
                                                .fit = self->zone ? fit : NULL};
    const fv_frame *frame = fv_packet_frame(packet);
    const int64_t raised_before = self->raised_count;
    self->is_armed =
        is_on_schedule(node, self, frame) && !cools_from_earlier_run(node, self, frame);
    FV_TRY(track_table_follow(&self->track_table, &calls, self, (fv_texts){0}, packet));
    if (self->attributes.count)
        note_untracked(self, packet);
    if (self->counts)
        FV_TRY(watch_crowd(self, packet));
    if (self->cooldown > 0 && self->raised_count > raised_before) {
        char utc[G_ASCII_DTOSTR_BUF_SIZE];
        fv_node_save_state(node, packet, g_ascii_dtostr(utc, sizeof utc, frame->utc));
    }
    return FV_OK;
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct alert *self = state;
    clear_schedule(self);
    track_table_clear(&self->track_table);
    g_queue_clear_full(&self->untracked, g_free);
}

FV_PLUGIN(.name = "alert",
          .help =
              "Raise an event, once for each track or crowd, when conditions have held for a time",
          .needs = FV_TRACKS, .makes = FV_EVENTS, .events = FV_CHOICES(EVENT_ALERT),
          .flags = FV_SEES_SKIPPED | FV_SEES_FAILED, .state_size = sizeof(struct alert),
          .properties = FV_LIST(properties), .check = check, .start = configure, .process = process,
          .stop = stop, .reconfigure = reconfigure);
