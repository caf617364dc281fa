#include <fovea-private/append.h>
#include <fovea-private/history.h>
#include <fovea/coded.h>
#include <fovea/coverage.h>
#include <fovea/notify.h>

#include "common/cleanup.h"
#include "common/clock.h"
#include "sink/fit.h"
#include "sink/lazy_clips.h"
#include "sink/module.h"
#include "sink/overlay.h"
#include "sink/whole_file.h"

#include <jansson.h>
#include <math.h>

enum {
    SNAPSHOT_SIDE = 1920,
    THUMBNAIL_SIDE = 320,
    JPEG_QUALITY = 80,
    MAX_CLIP_SECONDS = 120,
    MAX_WAITING = 16,
    MAX_BACKLOG = 10000, /* of a job on files, which then waits for the store */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_display_list, fv_display_list_free)

struct history {
    const char *data;
    fv_texts snapshots, clips;
    double before, after, max_age, max_megabytes;

    fv_node *node;
    const fv_history_calls *calls;
    fv_history *store;
    bool served; /* so the server stores the events and the heat map */
    bool batch;
    fv_heat *heat;
    double polled; /* on the clock */

    struct lazy_clips *recorder; /* NULL if no clips are wanted */
    fv_packet *shown;            /* the latest whose current image may be stored */
    char *clip;                  /* the file that is open */
    GQueue waiting;              /* packets whose clip begins at the next key frame */
};

static const fv_property properties[] = {
    FV_TEXT(struct history, data,
            .help = "The data folder, as `fovea serve --data` takes it. By default it is the "
                    "server's, or with no server that of one on port 8080"),
    FV_TEXTS(struct history, snapshots, .initial_text = "[alert]", .needs = FV_EVENTS,
             .help = "The types, names or steps of the events that get a snapshot; [] for none"),
    FV_TEXTS(struct history, clips, .initial_text = "[alert]", .needs = FV_EVENTS,
             .help = "Likewise, those that get a clip"),
    FV_DURATION(struct history, before, .initial = 5, .min = 0, .max = 30,
                .help = "How long before its event a clip begins"),
    FV_DURATION(struct history, after, .initial = 5, .min = 0, .max = 3600,
                .help = "How long it goes on after the last event in it"),
    FV_DURATION(struct history, max_age,
                .help = "As --keep-days, for the whole folder, unless it is the server's; 0 never. "
                        "A job on files is kept for good unless it gives this or `max_megabytes`"),
    FV_NUMBER(struct history, max_megabytes, .min = 0, .max = 1e12,
              .help = "As --keep-megabytes, likewise"),
};

static fv_status load(fv_node *node, const fv_history_calls **calls)
{
    return module_load(node, (struct module){"history", "libsqlite3"}, (const void **)calls);
}

/* The default costs nothing in a stream that has no alerts. */
static bool expects(const fv_node *node, const char *property, fv_texts events)
{
    return events.count &&
           (fv_node_has(node, property) || fv_node_follows(node, fv_history_raises_alerts));
}

static fv_status check(fv_node *node, const void *state)
{
    const struct history *self = state;
    if (fv_node_has(node, "when"))
        return fv_node_reject(node, "when",
                              "it stores every event; choose with `snapshots` and `clips` which "
                              "get pictures");
    const bool films = expects(node, "clips", self->clips);
    const char *bypassed = fv_node_missed_hider(node);
    if (bypassed && (films || expects(node, "snapshots", self->snapshots)))
        return fv_node_reject(node, NULL,
                              "snapshots and clips would show what '%s' hides; put `history` after "
                              "it, on one branch with all that hides something",
                              bypassed);
    if (films)
        FV_TRY(copier_check(node, false, !fv_node_follows(node, fv_history_may_conceal)));
    const fv_history_calls *calls;
    return load(node, &calls);
}

static bool is_listed(fv_texts listed, const fv_event *event)
{
    for (size_t i = 0; i < listed.count; i++) {
        if (!g_strcmp0(listed.items[i], event->type) || !g_strcmp0(listed.items[i], event->name) ||
            !g_strcmp0(listed.items[i], event->step))
            return true;
    }
    return false;
}

/* With `files`, gives them to each of the packet's events that is listed. */
static bool attach(const struct history *self, const fv_packet *packet, fv_texts listed,
                   const fv_alert_files *files)
{
    bool found = false;
    const fv_event *event;
    for (size_t i = 0; (event = fv_packet_event(packet, i)); i++) {
        if (!is_listed(listed, event))
            continue;
        found = true;
        if (files)
            self->calls->attach(self->store, fv_packet_frame(packet), event, files, self->batch);
    }
    return found;
}

static fv_status name_clip(void *state, const fv_packet *packet G_GNUC_UNUSED, char **path)
{
    const struct history *self = state;
    return self->calls->name_file(self->store, "mp4", path);
}

static fv_status note_clip_begun(void *state, const char *path)
{
    struct history *self = state;
    self->clip = g_strdup(path);
    self->calls->add_file(self->store, path, true, self->batch);
    while (self->waiting.head) {
        g_autoptr(fv_packet) packet = g_queue_pop_head(&self->waiting);
        attach(self, packet, self->clips, &(fv_alert_files){.clip = path});
    }
    return FV_OK;
}

static fv_status note_clip_ended(void *state, const char *path G_GNUC_UNUSED)
{
    struct history *self = state;
    g_autofree char *clip = g_steal_pointer(&self->clip);
    if (clip)
        self->calls->add_file(self->store, clip, false, self->batch);
    return FV_OK;
}

static void stop_recorder(struct history *self)
{
    g_clear_pointer(&self->recorder, lazy_clips_free);
    g_queue_clear_full(&self->waiting, (GDestroyNotify)fv_packet_free);
    note_clip_ended(self, NULL);
}

static void start_recorder(struct history *self)
{
    self->recorder =
        lazy_clips_new(self->node, &(struct clip_options){.before = self->before,
                                                          .after = self->after,
                                                          .max_length = MAX_CLIP_SECONDS,
                                                          .name_file = name_clip,
                                                          .began = note_clip_begun,
                                                          .finished = note_clip_ended,
                                                          .user = self});
}

static double limit_of(const fv_node *node, const char *property, double value)
{
    return fv_node_has(node, property) ? value : NAN;
}

/* At the first packet, which tells whether the stream is live. */
static fv_status open_store(fv_node *node, struct history *self)
{
    FV_TRY(load(node, &self->calls));
    self->node = node;
    self->batch = !fv_node_is_live(node) && !fv_node_has(node, "max_age") &&
                  !fv_node_has(node, "max_megabytes");
    self->store = self->calls->open(
        &(fv_history_options){.folder = self->data && *self->data ? self->data : NULL,
                              .max_age = limit_of(node, "max_age", self->max_age),
                              .max_megabytes = limit_of(node, "max_megabytes", self->max_megabytes),
                              .batch = self->batch});
    self->served = self->calls->is_served(self->store);
    self->batch &= !self->served;
    if (!self->served)
        self->heat = self->calls->heat_new(self->store, fv_node_stream(node), self->batch);
    if (expects(node, "clips", self->clips))
        start_recorder(self);
    return FV_OK;
}

static void store_events(const struct history *self, const fv_packet *packet)
{
    g_autofree char *text = fv_packet_event_count(packet) ? fv_packet_to_json(packet) : NULL;
    json_auto_t *result = text ? json_loads(text, 0, NULL) : NULL;
    for (size_t i = 0; i < json_array_size(json_object_get(result, "events")); i++) {
        json_auto_t *event = self->calls->describe_event(result, i);
        self->calls->add_event(self->store, event, self->batch);
    }
}

static fv_status save_picture(const struct history *self, const fv_image *image, char **path)
{
    g_autofree void *bytes = NULL;
    size_t size = 0;
    FV_TRY(fv_picture_encode(image, FV_OPTIONS(fv_picture_options, .quality = JPEG_QUALITY), &bytes,
                             &size));
    FV_TRY(self->calls->name_file(self->store, "jpg", path));
    FV_TRY(whole_file_save(*path, bytes, size, true));
    self->calls->add_file(self->store, *path, false, self->batch);
    return FV_OK;
}

static bool hides(const fv_plugin *plugin)
{
    return plugin->flags & FV_REPLACES_SOURCE;
}

/* The server's read-only token gets snapshots, but no read text of a stream that hides anything. */
static fv_display_list *choose_overlay(const struct history *self, const fv_packet *packet)
{
    g_autoptr(fv_packet) marked = fv_packet_copy(packet);
    if (fv_node_follows(self->node, hides))
        fv_packet_mark_hidden(marked, &(fv_rect){0, 0, FV_MAX_IMAGE_SIDE, FV_MAX_IMAGE_SIDE}, 1,
                              NULL);
    return fv_display_list_new(marked, NULL);
}

static fv_status take_snapshot(const struct history *self, const fv_packet *packet)
{
    g_autoptr(fv_image) plain = NULL, painted = NULL, small = NULL;
    fv_transform to_shown, shown_to_source;
    FV_TRY(shrink_image(fv_packet_image(self->shown, &shown_to_source), SNAPSHOT_SIDE,
                        FV_RESIZE_BILINEAR, &plain, &to_shown));
    const fv_transform to_source = fv_transform_chain(&to_shown, &shown_to_source);
    g_autoptr(fv_display_list) list = choose_overlay(self, packet);
    FV_TRY(overlay_paint(plain, &to_source, list, NULL, &painted));
    FV_TRY(shrink_image(painted, THUMBNAIL_SIDE, FV_RESIZE_AREA, &small, NULL));
    g_autofree char *snapshot = NULL, *thumbnail = NULL;
    FV_TRY(save_picture(self, painted, &snapshot));
    FV_TRY(save_picture(self, small, &thumbnail));
    attach(self, packet, self->snapshots,
           &(fv_alert_files){.snapshot = snapshot, .thumbnail = thumbnail});
    self->calls->report_file(self->store, NULL);
    return FV_OK;
}

/* Whether the packet's picture may be stored, which then is `shown`. A step that hides things may
 * itself have failed on the frame, and a user's own has not seen one that was skipped. */
static bool take_picture(struct history *self, const fv_packet *packet, bool concealed)
{
    const fv_frame *frame = fv_packet_frame(packet);
    if (!fv_packet_source_image(packet) || (concealed && (frame->skipped || frame->error)) ||
        (frame->error && fv_node_want_coded(self->node, true)))
        return false;
    fv_packet_free(self->shown);
    self->shown = fv_packet_copy(packet);
    if (!concealed && fv_packet_restore_image(self->shown, NULL) != FV_OK)
        g_clear_pointer(&self->shown, fv_packet_free);
    return self->shown != NULL;
}

static fv_status film(struct history *self, const fv_packet *packet, bool fresh, bool concealed)
{
    if (fresh || !fv_packet_source_image(packet))
        FV_TRY(lazy_clips_add(self->recorder, fresh ? self->shown : packet, !concealed));
    if (!lazy_clips_are_filming(self->recorder))
        g_queue_clear_full(&self->waiting, (GDestroyNotify)fv_packet_free);
    if (!attach(self, packet, self->clips, NULL))
        return FV_OK;
    fv_alert_files files = {0};
    FV_TRY(lazy_clips_trigger(self->recorder, packet, &files.clip, &files.clip_offset));
    if (files.clip)
        attach(self, packet, self->clips, &files);
    else if (self->waiting.length < MAX_WAITING)
        g_queue_push_tail(&self->waiting, fv_packet_copy(packet));
    return FV_OK;
}

static bool must_go_on(const struct history *self)
{
    return self->served || fv_node_is_live(self->node);
}

/* A camera goes on without its pictures, while a job on files fails. */
static fv_status judge(const struct history *self, fv_status status)
{
    if (status == FV_OK || !must_go_on(self))
        return status;
    self->calls->report_file(self->store, fv_error_message());
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct history *self = state;
    if (!self->store)
        FV_TRY(open_store(node, self));
    if (!must_go_on(self))
        FV_TRY(self->calls->flush(self->store, MAX_BACKLOG));
    if (!self->served) {
        store_events(self, packet);
        self->calls->heat_add(self->heat, packet);
    }
    if (!self->served && fv_node_is_live(node) && clock_now() >= self->polled + 1) {
        self->polled = clock_now();
        g_autofree char *fault = self->calls->fault(self->store);
        fv_node_report_outage(node, fault);
    }
    if (!self->recorder && !expects(node, "snapshots", self->snapshots))
        return FV_OK;
    const bool concealed = fv_node_follows(node, fv_history_may_conceal);
    const bool fresh = take_picture(self, packet, concealed);
    const fv_status filmed = self->recorder ? film(self, packet, fresh, concealed) : FV_OK;
    FV_TRY(judge(self, filmed));
    if (filmed != FV_OK) {
        stop_recorder(self);
        start_recorder(self);
    }
    if (self->shown && attach(self, packet, self->snapshots, NULL))
        FV_TRY(judge(self, take_snapshot(self, packet)));
    return FV_OK;
}

static fv_status drain(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct history *self = state;
    if (!self->store)
        return FV_OK;
    if (self->recorder)
        FV_TRY(judge(self, lazy_clips_finish(self->recorder)));
    self->calls->heat_free(g_steal_pointer(&self->heat));
    return must_go_on(self) ? FV_OK : self->calls->flush(self->store, 0);
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct history *self = state;
    if (!self->store)
        return;
    stop_recorder(self);
    fv_packet_free(self->shown);
    self->calls->heat_free(self->heat);
    self->calls->close(self->store);
}

FV_PLUGIN(.name = "history",
          .help = "Store events, counts, a heat map, and alerts' snapshots and clips, for `fovea "
                  "serve` to show",
          .flags = ENCODER_FLAGS | FV_TEMPORAL, .state_size = sizeof(struct history),
          .properties = FV_LIST(properties), .main_property = "data", .check = check,
          .process = process, .drain = drain, .stop = stop);
