#include "analytics/report.h"
#include "analytics/stream_clock.h"
#include "analytics/track_ids.h"
#include "analytics/track_view.h"
#include "analytics/tracker.h"
#include "common/boxes.h"
#include "common/cleanup.h"
#include "common/device.h"
#include "common/objects.h"
#include "common/stationary.h"
#include "common/weak.h"
#include "common/windows.h"

#include <math.h>

enum {
    KEEP_STRONG,
    KEEP_TRACKED,
    KEEP_ALL
};

#define LONGEST_SLIP 0.25 /* seconds */

enum {
    PICTURES_IN_SEQUENCE,
    PICTURES_UNRELATED,
};

struct track {
    fv_texts objects;
    double min_score, min_iou, max_age, coast, occlusion, stationary;
    int32_t keep, pictures, max_tracks;
    bool smooth, events, appearance, camera_motion;

    struct tracker tracker;
    struct track_view pixels;
    struct track_ids *ids;
    struct stream_clock clock;
    fv_box view; /* the whole of the last frame */
    GArray
        *unmatched; /* with `keep: all`, the fv_objects of the last inference that have no track */
    bool attended;  /* the detector chooses where and when to look */
    bool warned;
};

static const fv_property properties[] = {
    FV_LABELS(struct track, objects, .help = "Track only objects with these labels"),
    FV_NUMBER(struct track, min_score, .initial = 0.5, .min = 0, .max = 1,
              .help = "A box that scores less can continue a track, but not start one. Unless it "
                      "is given, it is that of an earlier step with `weak`"),
    FV_NUMBER(struct track, min_iou, .initial = 0.2, .min = 0, .max = 1,
              .help = "How much a box must overlap the place where a track is expected"),
    FV_DURATION(struct track, max_age, .initial = 2, .min = 0, .max = LONGEST_ABSENCE,
                .help = "End a track that the model has missed for this long"),
    FV_DURATION(struct track, coast, .min = 0, .max = LONGEST_ABSENCE,
                .help =
                    "Give a predicted box for a track that the model has missed, for this long"),
    FV_DURATION(struct track, occlusion, .min = 0, .max = LONGEST_ABSENCE,
                .help = "As `coast`, for a track that is hidden behind another"),
    FV_DURATION(
        struct track, stationary, .initial = 5, .min = 0,
        .help =
            "Mark an object `stationary` once it has kept its place for this long; 0 for never"),
    FV_BOOL(struct track, appearance, .initial = true,
            .help = "Also tell objects apart by their embeddings, or else by their colours"),
    FV_BOOL(struct track, camera_motion, .initial = true,
            .help = "Allow for a camera that pans, zooms or shakes"),
    FV_CHOICE(struct track, keep, .choices = FV_CHOICES("strong", "tracked", "all"),
              .help = "Which boxes stay in the results: tracked ones and those that reach "
                      "min_score, tracked ones alone, or all"),
    FV_BOOL(struct track, smooth, .initial = true,
            .help = "Replace a tracked object's box with the steadier one of its track"),
    FV_BOOL(struct track, events, .initial = true,
            .help = "Raise `track_start` and `track_end`, which `lines` and `zones` build on"),
    FV_CHOICE(struct track, pictures, .choices = FV_CHOICES("sequence", "unrelated"),
              .help = "Whether still pictures are the frames of a video, or pass untouched"),
    FV_INT(struct track, max_tracks, .initial = 1000, .min = 1, .max = 10000,
           .help = "Follow at most this many objects at once"),
};

static fv_status check(fv_node *node, const void *state)
{
    if (((const struct track *)state)->pictures == PICTURES_UNRELATED)
        fv_node_set_follows_video(node);
    return FV_OK;
}

static void clear_unmatched(void *unmatched)
{
    g_free((char *)((fv_object *)unmatched)->label);
}

static fv_status start(fv_node *node, void *state)
{
    struct track *self = state;
    self->ids = track_ids_open(node);
    self->tracker = (struct tracker){self->min_score, self->min_iou, self->max_age,
                                     self->max_tracks, .tracks = g_ptr_array_new()};
    self->unmatched = g_array_new(FALSE, FALSE, sizeof(fv_object));
    g_array_set_clear_func(self->unmatched, clear_unmatched);
    return FV_OK;
}

static const struct label_tally *label_of(const struct tracked *track)
{
    return &track->vote.tallies[0];
}

/* Removes the tracks that have ended, or with `reason`, all. */
static fv_status end_tracks(struct track *self, fv_packet *packet, const char *reason)
{
    GPtrArray *tracks = self->tracker.tracks;
    fv_status status = FV_OK;
    guint kept = 0;
    for (guint i = 0; i < tracks->len; i++) {
        struct tracked *track = tracks->pdata[i];
        if (!reason && !track->ended) {
            tracks->pdata[kept++] = track;
            continue;
        }
        if (track->id && self->events && status == FV_OK)
            status = report_event(packet, EVENT_TRACK_END, NULL, track->id, label_of(track)->label,
                                  json_pack("{so ss}", "seconds",
                                            report_number(track->last_seen - track->first_seen),
                                            "reason", reason ? reason : REASON_LOST));
        tracked_free(track);
    }
    g_ptr_array_set_size(tracks, (gint)kept);
    return status;
}

/* Why the tracks so far are no guide to this packet, or NULL. */
static const char *find_break(struct track *self, const fv_packet *packet)
{
    const fv_frame *frame = fv_packet_frame(packet);
    const fv_image *image = fv_packet_source_image(packet);
    const fv_box view = image ? box_of_image(image) : self->view;
    const bool resized = view.x1 != self->view.x1 || view.y1 != self->view.y1;
    self->view = view;
    if (frame->last)
        return REASON_END;
    if (frame->discontinuity || resized)
        return REASON_DISCONTINUITY;
    return self->clock.overdue > fmax(self->max_age, 1) ? REASON_NO_FRAMES : NULL;
}

static bool is_proper(fv_box box)
{
    return box.x1 > box.x0 && box.y1 > box.y0 && isfinite(box_area(box));
}

static fv_box visible_part(const struct track *self, fv_box box)
{
    return is_proper(self->view) ? box_intersection(box, self->view) : box;
}

static int best_first(const void *left, const void *right)
{
    const float a = ((const struct detection *)left)->object->score;
    const float b = ((const struct detection *)right)->object->score;
    return (a < b) - (a > b);
}

static void clear_detection(void *detection)
{
    appearance_clear(&((struct detection *)detection)->appearance);
}

/* What is found within another object is tracked only if its label is asked for. */
static GArray *gather(const struct track *self, fv_packet *packet)
{
    GArray *detections = g_array_new(FALSE, FALSE, sizeof(struct detection));
    g_array_set_clear_func(detections, clear_detection);
    fv_object *object;
    for (size_t i = 0; (object = fv_packet_edit_object(packet, i)); i++) {
        if (!object->track && (!object->parent || self->objects.count) && is_proper(object->box) &&
            isfinite(object->score) && fv_labels_include(self->objects, object->label))
            g_array_append_vals(detections, &(struct detection){.object = object}, 1);
    }
    g_array_sort(detections, best_first);
    return detections;
}

static fv_status note_rest(const struct track *self, const struct tracked *track, fv_object *object)
{
    const double seconds = track->last_at_rest - track->rest_since + CLOCK_SLACK;
    return self->stationary > 0 && seconds >= self->stationary ? mark_stationary(object) : FV_OK;
}

static fv_status identify(struct track *self, const struct detection *detection, fv_packet *packet)
{
    struct tracked *track = detection->track;
    fv_object *object = detection->object;
    const bool fresh = !track->id;
    if (fresh)
        track->id = track_ids_next(self->ids);
    object->track = track->id;
    FV_TRY(note_rest(self, track, object));
    object->class_id = label_of(track)->class_id;
    fv_object_set_label(object, label_of(track)->label);
    const fv_box smooth = visible_part(self, tracked_box_at(track, track->last_seen));
    if (self->smooth && is_proper(smooth))
        object->box = smooth;
    if (!fresh || !self->events)
        return FV_OK;
    return report_event(packet, EVENT_TRACK_START, NULL, track->id, object->label,
                        track_path_to_json(&track->path, self->clock.now));
}

static void note_unmatched(struct track *self, const fv_object *object)
{
    const fv_object unmatched = {.label = g_strdup(object->label),
                                 .class_id = object->class_id,
                                 .score = object->score,
                                 .box = object->box};
    g_array_append_val(self->unmatched, unmatched);
}

/* Objects in a frame that attention passed over are another detector's. */
static bool was_seen(const fv_packet *packet)
{
    return fv_packet_frame(packet)->searched &&
           (!is_attended(packet) || packet_window(packet, 0) || fv_packet_object(packet, 0) ||
            has_plain_detector(packet, NULL));
}

static fv_status follow(fv_node *node, struct track *self, fv_packet *packet, double now)
{
    self->attended = is_attended(packet);
    g_autoptr(GArray) detections = gather(self, packet);
    struct detection *all = (struct detection *)detections->data;
    if (self->appearance)
        track_view_describe(&self->pixels, all, detections->len, &self->tracker);
    const int32_t dropped =
        tracker_update(&self->tracker, packet, now, all, (int32_t)detections->len);
    fv_node_count_dropped(node, dropped);
    if (dropped && !self->warned) {
        fv_node_log(node, FV_LOG_WARNING,
                    "%d objects of frame %" G_GINT64_FORMAT
                    " go untracked and uncounted; raise 'max_tracks' from %d",
                    dropped, fv_packet_frame(packet)->index, self->max_tracks);
        self->warned = true;
    }
    g_autoptr(GHashTable) to_remove = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < detections->len; i++) {
        const bool strong = tracker_finds_strong(&self->tracker, &all[i]);
        if (all[i].track && all[i].track->confirmed)
            FV_TRY(identify(self, &all[i], packet));
        else if (self->keep == KEEP_ALL)
            note_unmatched(self, all[i].object);
        else if (self->keep == KEEP_TRACKED || !strong)
            g_hash_table_add(to_remove, GUINT_TO_POINTER(all[i].object->id));
    }
    remove_objects(packet, to_remove);
    return FV_OK;
}

static fv_object *add_prediction(fv_packet *packet, const fv_object *expected)
{
    fv_object *object = fv_packet_add_object(packet, expected->label);
    object->class_id = expected->class_id;
    object->score = expected->score;
    object->box = expected->box;
    object->track = expected->track;
    object->predicted = true;
    return object;
}

static bool outlasts_miss(const struct track *self, const struct tracked *track, fv_box box,
                          double now)
{
    const double missed_for = now - track->first_missed + CLOCK_SLACK;
    /* What goes missing at a side of the frame has more likely left. */
    const bool inside = !is_proper(self->view) || (box.x0 > 1 && box.x1 < self->view.x1 - 1);
    /* With attention, one slip of the model's would lose a good track for several frames. Where
     * one frame lasts longer than a slip may, the object has more likely gone. */
    const bool slipped = self->attended && !track->missed_twice &&
                         fmax(missed_for, self->clock.frame_interval) < LONGEST_SLIP &&
                         track->usual_score >= self->tracker.min_score;
    return missed_for < self->coast || (inside && slipped) ||
           (inside && missed_for < self->occlusion &&
            tracker_finds_hidden(&self->tracker, track, now));
}

/* With attention the user chose no frames to skip, so a new object must not blink until it has a
 * track. */
static bool is_shown(const struct track *self, const struct tracked *track)
{
    return track->id || (self->attended && self->keep == KEEP_STRONG &&
                         track->score >= (float)self->tracker.min_score);
}

static fv_status add_predictions(const struct track *self, fv_packet *packet, double now, bool seen)
{
    for (guint i = 0; i < self->tracker.tracks->len; i++) {
        const struct tracked *track = self->tracker.tracks->pdata[i];
        const fv_box box = visible_part(self, tracked_box_at(track, now));
        const bool unseen = !seen || (!track->sought && !track->matched);
        const bool carried = track->missed ? outlasts_miss(self, track, box, now) : unseen;
        if (!is_shown(self, track) || !carried || !is_proper(box))
            continue;
        const fv_object expected = {.label = label_of(track)->label,
                                    .class_id = label_of(track)->class_id,
                                    .score = track->score,
                                    .box = box,
                                    .track = track->id};
        FV_TRY(note_rest(self, track, add_prediction(packet, &expected)));
    }
    /* Or else a `blur` that is not strict would uncover them between inferences. */
    for (guint i = 0; !seen && i < self->unmatched->len; i++)
        add_prediction(packet, &g_array_index(self->unmatched, fv_object, i));
    return FV_OK;
}

/* Frames that no model saw are read only while the camera moves. */
static fv_status read_pixels(const fv_node *node, struct track *self, const fv_packet *packet,
                             bool after_break)
{
    if (after_break)
        camera_motion_clear(&self->pixels.camera);
    const bool needed =
        was_seen(packet) ? self->appearance || self->camera_motion : self->pixels.camera.moving;
    g_autoptr(fv_image) source = NULL;
    if (needed && fv_packet_source_image(packet))
        FV_TRY(image_for_step(node, fv_packet_source_image(packet), &source));
    FV_TRY(track_view_read(&self->pixels, source));
    if (self->camera_motion)
        track_view_follow_camera(&self->pixels, packet, &self->tracker);
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct track *self = state;
    const fv_frame *frame = fv_packet_frame(packet);
    if (self->pictures == PICTURES_UNRELATED && frame->index >= 0 && isnan(frame->time))
        return FV_OK;
    const double now = stream_clock_advance(&self->clock, frame);
    const char *reason = find_break(self, packet);
    if (reason)
        FV_TRY(end_tracks(self, packet, reason));
    const bool seen = was_seen(packet);
    if (seen && !fv_node_has(node, "min_score"))
        self->tracker.min_score = strong_score_of(packet, self->min_score);
    if (reason || seen)
        g_array_set_size(self->unmatched, 0);
    FV_TRY(read_pixels(node, self, packet, reason));
    if (seen)
        FV_TRY(follow(node, self, packet, now));
    else if (frame->index >= 0)
        tracker_skip(&self->tracker, now);
    FV_TRY(end_tracks(self, packet, NULL));
    return frame->index >= 0 ? add_predictions(self, packet, now, seen) : FV_OK;
}

static void reconfigure(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct track *self = state;
    self->tracker.min_score = self->min_score;
    self->tracker.min_iou = self->min_iou;
    self->tracker.max_age = self->max_age;
    self->tracker.max_tracks = self->max_tracks;
    camera_motion_clear(&self->pixels.camera);
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct track *self = state;
    g_ptr_array_set_free_func(self->tracker.tracks, tracked_free);
    g_ptr_array_unref(self->tracker.tracks);
    g_array_unref(self->unmatched);
    track_view_clear(&self->pixels);
    track_ids_close(self->ids);
}

FV_PLUGIN(.name = "track", .help = "Multi-object tracking: give each object an id that lasts",
          .needs = FV_OBJECTS, .makes = FV_TRACKS | FV_EVENTS,
          .events = FV_CHOICES(EVENT_TRACK_START, EVENT_TRACK_END),
          .flags = FV_SEES_SKIPPED | FV_SEES_FAILED | FV_ON_DEVICE | FV_OWN_TRANSFERS,
          .state_size = sizeof(struct track), .properties = FV_LIST(properties), .check = check,
          .start = start, .process = process, .stop = stop, .reconfigure = reconfigure);
