#include "analytics/report.h"
#include "analytics/stream_clock.h"

#include <glib.h>
#include <math.h>
#include <string.h>

/* More empty periods than this in one step are a clock being set, not time passing. */
#define MAX_EMPTY_PERIODS 1000

/* Seconds between saves of a live period in which nothing is counted. */
#define SAVE_INTERVAL 2.0

struct count {
    const char *of;
    fv_texts events, objects;
    double period;

    struct stream_clock clock;
    json_t *rows; /* {name, label, direction, count}, by the text of the first three */
    GTimeZone *zone;
    bool started, live;
    double start, end; /* of the period: seconds since 1970 if live, else of the video */
    bool late;         /* the stream began within the period */
    double latest;     /* how far the packets reach */
    int64_t frames, total;
    double saved_at; /* as `latest`; 0 once the counts have changed */
};

static const fv_property properties[] = {
    FV_STEP(struct count, of, .needs = FV_EVENTS,
            .help = "Count only the events of this earlier step"),
    FV_DURATION(struct count, period, .initial = 60, .min = 0.1, .max = 86400,
                .help = "How often to give the counts and start again from zero"),
    FV_TEXTS(struct count, events, .needs = FV_EVENTS,
             .help = "The types to count; by default cross, enter and alert, or track_start if "
                     "`of` names a tracker"),
    FV_LABELS(struct count, objects, .help = "Count only events about objects with these labels"),
};

static fv_status start(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct count *self = state;
    self->rows = json_object();
    self->zone = g_time_zone_new_local();
    return FV_OK;
}

static double zone_offset(const struct count *self, double utc)
{
    if (!self->live)
        return 0;
    return g_time_zone_get_offset(
        self->zone, g_time_zone_find_interval(self->zone, G_TIME_TYPE_UNIVERSAL, (gint64)utc));
}

static void open_period(struct count *self, double time)
{
    const double offset = zone_offset(self, time);
    const double number = floor((time + offset + CLOCK_SLACK) / self->period);
    self->start = time;
    self->late = time + offset - number * self->period > CLOCK_SLACK;
    self->end = (number + 1) * self->period - offset;
    /* A day still ends at midnight when the clocks change within it. */
    const double corrected = self->end + offset - zone_offset(self, self->end);
    if (self->period > 3600 && corrected > time + CLOCK_SLACK)
        self->end = corrected;
}

static json_t *describe_time(const struct count *self, double time)
{
    if (!self->live)
        return report_number(time);
    const gint64 milliseconds = llround(time * 1000);
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_utc(milliseconds / 1000);
    g_autofree char *seconds = g_date_time_format(moment, "%Y-%m-%dT%H:%M:%S");
    return json_sprintf("%s.%03dZ", seconds, (int)(milliseconds % 1000));
}

static json_t *describe_period(const struct count *self, double end)
{
    json_t *counts = json_array(), *row;
    const char *key;
    json_object_foreach(self->rows, key, row)
    {
        json_array_append_new(counts, json_copy(row));
    }
    const bool partial = self->late || end + CLOCK_SLACK < self->end;
    return json_pack("{so so so* sI sI so}", self->live ? "start_utc" : "start",
                     describe_time(self, self->start), self->live ? "end_utc" : "end",
                     describe_time(self, end), "partial", partial ? json_true() : NULL, "frames",
                     (json_int_t)self->frames, "total", (json_int_t)self->total, "counts", counts);
}

static fv_status close_period(fv_node *node, struct count *self, double end, fv_packet *packet)
{
    json_t *data = describe_period(self, end), *row;
    const char *key;
    json_object_foreach(self->rows, key, row)
    {
        json_object_set_new(row, "count", json_integer(0));
    }
    self->frames = self->total = 0;
    self->saved_at = 0;
    return report_event(packet, "count", fv_node_name(node), 0, NULL, data);
}

/* What is saved is the event that the period would give if it ended now. */
static void save(fv_node *node, struct count *self, const fv_packet *packet)
{
    if (!self->live || fabs(self->latest - self->saved_at) < SAVE_INTERVAL)
        return;
    json_auto_t *data = describe_period(self, CLAMP(self->latest, self->start, self->end));
    g_autofree char *line = json_dumps(data, JSON_COMPACT);
    fv_node_save_state(node, packet, line);
    self->saved_at = self->latest;
}

static fv_status recover(fv_node *node, fv_packet *packet)
{
    g_autofree char *line = fv_node_load_state(node);
    if (!line)
        return FV_OK;
    json_t *data = json_loads(line, 0, NULL);
    if (json_object_set_new(data, "recovered", json_true()) == 0)
        return report_event(packet, "count", fv_node_name(node), 0, NULL, data);
    json_decref(data);
    fv_node_log(node, FV_LOG_WARNING, "the counts that an earlier run saved are damaged, and lost");
    return FV_OK;
}

static fv_status close_periods_before(fv_node *node, struct count *self, double now,
                                      fv_packet *packet)
{
    if (now < self->start - self->period || now > self->end + MAX_EMPTY_PERIODS * self->period) {
        FV_TRY(close_period(node, self, CLAMP(self->latest, self->start, self->end), packet));
        open_period(self, now);
    }
    while (now + CLOCK_SLACK >= self->end) {
        FV_TRY(close_period(node, self, self->end, packet));
        open_period(self, self->end);
    }
    return FV_OK;
}

static bool is_counted(const struct count *self, const fv_event *event)
{
    static const char *const usual[] = {EVENT_CROSS, EVENT_ENTER, EVENT_ALERT, EVENT_TRACK_START};
    const fv_texts types =
        self->events.count ? self->events : (fv_texts){usual, G_N_ELEMENTS(usual) - !self->of};
    return (!self->of || g_strcmp0(self->of, event->step) == 0) &&
           fv_labels_include(types, event->type) &&
           fv_labels_include(self->objects, event->label ? event->label : "");
}

static json_t *text_or_none(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return json_string(valid);
}

static void add(struct count *self, const fv_event *event)
{
    json_auto_t *data = event->data ? json_loads(event->data, 0, NULL) : NULL;
    json_auto_t *fresh =
        json_pack("{so* so* so* sO*}", "type", text_or_none(event->type), "name",
                  text_or_none(event->name ? event->name : event->step), "label",
                  text_or_none(event->label), "direction", json_object_get(data, "direction"));
    char *key = json_dumps(fresh, JSON_COMPACT);
    if (!json_object_get(self->rows, key))
        json_object_set(self->rows, key, fresh);
    json_t *row = json_object_get(self->rows, key);
    free(key);
    json_object_set_new(row, "count",
                        json_integer(json_integer_value(json_object_get(row, "count")) + 1));
    self->total++;
    self->saved_at = 0;
}

static fv_status show(const fv_node *node, const struct count *self, fv_packet *packet)
{
    g_autoptr(GString) caption = g_string_new(fv_node_name(node));
    const char *separator = ":";
    const char *key;
    json_t *row;
    json_object_foreach(self->rows, key, row)
    {
        const json_int_t count = json_integer_value(json_object_get(row, "count"));
        if (!count)
            continue;
        g_string_append_printf(caption, "%s %lld", separator, count);
        /* Rows of several steps differ only in their names. */
        const char *const parts[] = {"label", "direction", self->of ? NULL : "name", NULL};
        for (const char *const *part = parts; *part; part++) {
            const char *text = json_string_value(json_object_get(row, *part));
            if (text)
                g_string_append_printf(caption, " %s", text);
        }
        separator = ",";
    }
    if (!self->total)
        g_string_append(caption, ": 0");
    return fv_packet_add_shape(
        packet, FV_OPTIONS(fv_shape, .kind = FV_SHAPE_NOTE, .caption = caption->str));
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct count *self = state;
    const fv_frame *frame = fv_packet_frame(packet);
    /* A web server that was slow to answer has turned out to have a file. */
    if (self->live && frame->index >= 0 && frame->utc <= 0) {
        self->started = false;
        self->clock = (struct stream_clock){0};
    }
    const double elapsed = stream_clock_advance(&self->clock, frame);
    if (!self->started && frame->last)
        return FV_OK;
    self->live = self->started ? self->live : frame->utc > 0;
    const double now = !self->live ? elapsed : frame->utc > 0 ? frame->utc : self->latest;
    if (!self->started) {
        FV_TRY(recover(node, packet));
        open_period(self, now);
    }
    self->started = true;
    FV_TRY(close_periods_before(node, self, now, packet));
    self->latest = frame->last ? fmax(self->latest, now) : now + (self->live ? 0 : frame->duration);
    self->frames += frame->index >= 0 && !frame->error;

    const fv_event *event;
    for (size_t i = 0; (event = fv_packet_event(packet, i)); i++) {
        if (is_counted(self, event) && g_strcmp0(event->step, fv_node_name(node)) != 0)
            add(self, event);
    }
    if (frame->last) {
        fv_node_save_state(node, packet, NULL);
        return close_period(node, self, CLAMP(self->latest, self->start, self->end), packet);
    }
    save(node, self, packet);
    return show(node, self, packet);
}

/* The open period keeps its counts, and ends where one of the new length does. */
static void reconfigure(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct count *self = state;
    if (!self->started)
        return;
    const double began = self->start;
    const bool late = self->late;
    open_period(self, fmax(self->latest, began));
    self->late = late || fabs(self->end - began - self->period) > CLOCK_SLACK;
    self->start = began;
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct count *self = state;
    json_decref(self->rows);
    g_time_zone_unref(self->zone);
}

FV_PLUGIN(.name = "count", .help = "Add up events in each period, by label and direction",
          .needs = FV_EVENTS, .makes = FV_EVENTS, .events = FV_CHOICES("count"),
          .flags = FV_SEES_SKIPPED | FV_SEES_FAILED, .state_size = sizeof(struct count),
          .properties = FV_LIST(properties), .main_property = "of", .start = start,
          .process = process, .stop = stop, .reconfigure = reconfigure);
