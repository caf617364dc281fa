#include "analytics/tracker.h"

#include "analytics/assignment.h"
#include "analytics/geometry.h"
#include "analytics/stream_clock.h"
#include "common/box_grid.h"
#include "common/boxes.h"
#include "common/windows.h"

#include <math.h>
#include <string.h>

/* A doubtful box, or one with a new label, is believed only this close to where a track expects. */
static const double close_iou = 0.45;
static const double duplicate_iou = 0.7;

/* A part lies this far inside the whole, and spans this much of its width or height. So a child in
 * front of an adult is no part. */
static const double part_inside = 0.8;
static const double part_span = 0.75;

/* Each detector has its own range of scores. A box well below its track's usual score shows a part
 * of the object, or two objects as one, however high the score is. */
static const double doubtful_share = 0.75;
static const int32_t usual_score_span = 30; /* boxes */

/* One box that scores 0.95 is enough, or two of 0.62, or three of 0.5. */
static const double evidence_to_confirm = 1.89, evidence_of_one_box = 2.99;

/* A track that has not moved off its first box in this time gets only so many weak boxes. */
static const double moved_iou = 0.1;
static const double time_to_move = 2; /* seconds */
static const int32_t weak_a_strong = 2;

static const double longest_prediction = 1; /* seconds for which a velocity is taken to hold */

/* Boxes that are further apart than this err more independently, and so are more evidence. */
static const double evidence_interval = 0.2; /* seconds */
static const double most_weight = 3;

/* Boxes that are further apart than this are matched by distance first. */
static const double long_interval = 0.25; /* seconds */
/* How far from where it is expected an object may turn up, in its longer sides a second. */
static const double first_reach = 3; /* with its velocity unknown */
static const double usual_reach = 1;
static const double missed_reach = 0.5;
static const double least_shape_iou = 0.4;

/* Likeness is 1 for what looks like the track, and 0 for what looks like any other object. */
static const double likeness_weight = 4;
static const double unknown_likeness = 0.7;
static const double appearance_memory = 2; /* seconds */
static const double most_covered = 0.33;   /* for a box to show what its object looks like */

/* What looks like a lost track is that, within this many of its longer sides, which grow by
 * `missed_reach`. It must look more alike at the far end. */
static const double return_reach = 0.3;
static const double near_likeness = 0.5, far_likeness = 0.7;
static const double return_shape_iou = 0.55;

/* A parked car's box jumps, so an object has moved only once it has been off its place a while. */
static const double rest_iou = 0.6;
static const double time_to_leave = 1; /* seconds */

/* A round of matching, among the tracks and boxes that the earlier rounds left. */
struct round {
    enum {
        CONFIRMED,
        TENTATIVE,
        NEW,
        BY_DISTANCE,  /* all, after a long interval */
        BY_APPEARANCE /* the confirmed */
    } takes;
    bool weak_boxes;
    float padding; /* around both boxes, as a share of their size */
};

static const struct round rounds[] = {
    /* Over a long interval, a track's own box may not overlap it, and a neighbour's may. */
    {BY_DISTANCE, false, 0},
    {CONFIRMED, false, 0},
    /* Whoever was hidden may have turned or stopped meanwhile. */
    {BY_APPEARANCE, false, 0},
    {CONFIRMED, true, 0},
    {TENTATIVE, false, 0},
    {TENTATIVE, true, 0},
    /* A new track's velocity is unknown, and at a low frame rate its next box may not overlap it.
     */
    {NEW, false, 0.5F},
};

struct matching {
    const struct tracker *tracker;
    const struct round *round;
    GPtrArray *tracks, *detections;
    double now;
    box_grid *grid; /* of the detections */
};

void tracked_free(void *track)
{
    label_vote_clear(&((struct tracked *)track)->vote);
    appearance_clear(&((struct tracked *)track)->appearance);
    g_free(track);
}

fv_box tracked_box_at(const struct tracked *track, double now)
{
    return kalman_filter_predict(&track->filter, fmin(now - track->last_seen, longest_prediction));
}

bool tracker_finds_strong(const struct tracker *self, const struct detection *detection)
{
    return !detection->duplicate && detection->object->score >= (float)self->min_score;
}

static double likeness_of(const struct matching *matching, const struct tracked *track,
                          const struct detection *detection)
{
    return appearance_likeness(&matching->tracker->scale,
                               appearance_distance(track->appearance, detection->appearance));
}

static double weight_of(double likeness)
{
    return exp(likeness_weight *
               (isnan(likeness) ? unknown_likeness - 1 : CLAMP(likeness, -1, 1) - 1));
}

/* Of two objects that overlap, the nearer is the taller. */
static double height_overlap(fv_box a, fv_box b)
{
    return fmax(0.01, (MIN(a.y1, b.y1) - MAX(a.y0, b.y0)) / (MAX(a.y1, b.y1) - MIN(a.y0, b.y0)));
}

static double gain_by_overlap(const struct matching *matching, const struct tracked *track,
                              const struct detection *detection)
{
    const struct round *round = matching->round;
    const fv_object *object = detection->object;
    const double iou = box_overlap(box_grown(track->expected, round->padding),
                                   box_grown(object->box, round->padding));
    if (iou <= matching->tracker->min_iou)
        return 0;
    const bool familiar = label_vote_knows(&track->vote, object->label);
    const bool doubtful = round->weak_boxes || object->score < doubtful_share * track->usual_score;
    if ((doubtful || !familiar) && (iou < close_iou || round->padding > 0))
        return 0;
    const double likeness = likeness_of(matching, track, detection);
    if (round->weak_boxes && likeness < 0)
        return 0;
    const double gone =
        track->missed ? fmin(matching->now - track->last_seen, longest_prediction) : 0;
    return (iou - matching->tracker->min_iou) * height_overlap(track->expected, object->box) *
           exp(-gone / 2) * object->score * (familiar ? 1 : 0.5) * weight_of(likeness);
}

/* In pixels; 0 in a round that matches by overlap. */
static double reach_of(const struct matching *matching, const struct tracked *track)
{
    const double size = longer_side_of(track->expected), gone = matching->now - track->last_seen;
    if (matching->round->takes == BY_APPEARANCE)
        return size * (return_reach + missed_reach * fmin(gone, 2 * longest_prediction));
    if (matching->round->takes != BY_DISTANCE)
        return 0;
    const double speed = track->missed      ? missed_reach
                         : track->hits == 1 ? first_reach
                                            : usual_reach;
    return speed * size * fmin(gone, longest_prediction);
}

static double gain_by_distance(const struct matching *matching, const struct tracked *track,
                               const struct detection *detection, double reach)
{
    const fv_object *object = detection->object;
    const double shape = shape_overlap(track->expected, object->box);
    if (shape < least_shape_iou || !label_vote_knows(&track->vote, object->label))
        return 0;
    const fv_point shift = shift_between(track->expected, object->box);
    const double way = hypot(shift.x, shift.y) / reach;
    const double likeness = likeness_of(matching, track, detection);
    if (matching->round->takes == BY_DISTANCE)
        return (1 - way) * shape * weight_of(likeness);
    if (way >= 1 || shape < return_shape_iou || isnan(likeness))
        return 0;
    return likeness - near_likeness - (far_likeness - near_likeness) * way;
}

static void offer_boxes(void *user, int32_t index, struct assignment_row *row)
{
    const struct matching *matching = user;
    const struct tracked *track = matching->tracks->pdata[index];
    const float reach = reach_of(matching, track);
    const fv_box box = box_grown(track->expected, matching->round->padding);
    guint count;
    const guint *near = box_grid_near(
        matching->grid, (fv_box){box.x0 - reach, box.y0 - reach, box.x1 + reach, box.y1 + reach},
        &count);
    for (guint i = 0; i < count; i++) {
        const struct detection *detection = matching->detections->pdata[near[i]];
        assignment_offer(row, (int32_t)near[i],
                         reach > 0 ? gain_by_distance(matching, track, detection, reach)
                                   : gain_by_overlap(matching, track, detection));
    }
}

static box_grid *grid_of(const GPtrArray *detections, float padding)
{
    g_autofree fv_box *boxes = g_new(fv_box, detections->len);
    for (guint i = 0; i < detections->len; i++)
        boxes[i] =
            box_grown(((const struct detection *)detections->pdata[i])->object->box, padding);
    box_grid *grid = box_grid_new(boxes, sizeof *boxes, detections->len);
    for (guint i = 0; i < detections->len; i++)
        box_grid_add(grid, i, boxes[i]);
    return grid;
}

static void note_appearance(struct tracker *self, struct tracked *track,
                            const struct detection *detection, double now)
{
    if (!detection->appearance.count || (track->views && (detection->covered > most_covered ||
                                                          !tracker_finds_strong(self, detection))))
        return;
    track->views++;
    if (track->confirmed) {
        /* Each in turn, if it is in view and so surely another object. */
        const struct tracked *other = self->tracks->pdata[track->views % self->tracks->len];
        const bool distinct = other != track && other->confirmed && !other->missed;
        appearance_scale_learn(
            &self->scale, appearance_distance(track->appearance, detection->appearance),
            distinct ? appearance_distance(other->appearance, detection->appearance) : NAN);
    }
    const double seconds = fmin(now - track->last_seen, evidence_interval);
    appearance_blend(&track->appearance, detection->appearance,
                     fmax(1.0 / (double)track->views, seconds / appearance_memory));
}

static void note_place(struct tracked *track, double now)
{
    const fv_box box = kalman_filter_predict(&track->filter, 0);
    const double iou = box_overlap(box, track->rest);
    track->has_moved |= box_overlap(box, track->origin) < moved_iou;
    if (iou >= rest_iou)
        track->last_at_rest = now;
    else if (iou < rest_iou / 2 || now - track->last_at_rest > time_to_leave) {
        track->rest = box;
        track->rest_since = track->last_at_rest = now;
    }
}

static void note_detection(struct tracker *self, struct tracked *track, struct detection *detection,
                           double now)
{
    note_appearance(self, track, detection, now);
    note_place(track, now);
    label_vote_cast(&track->vote, detection->object, now - track->last_seen);
    track->score = detection->object->score;
    track->hits = MIN(track->hits + 1, usual_score_span);
    track->usual_score += (track->score - track->usual_score) / track->hits;
    /* As if each box were wrong by a chance of its own. */
    const double weight = CLAMP((now - track->last_seen) / evidence_interval, 1, most_weight);
    const bool strong = tracker_finds_strong(self, detection);
    if (strong)
        track->evidence -= weight * log(CLAMP(1 - track->score, 1e-3, 0.9));
    track->strong_hits += strong;
    track->weak_hits += !strong;
    track->confirmed |=
        track->evidence >= (track->hits == 1 ? evidence_of_one_box : evidence_to_confirm);
    if (!track->confirmed)
        track_path_add(&track->path, (struct track_box){now, detection->object->box});
    track->last_seen = now;
    track->missed = track->missed_twice = false;
    track->matched = true;
    detection->track = track;
}

/* A post that passed for a person a few times would otherwise be one for good. */
static bool has_outlived_evidence(const struct tracked *track, double now)
{
    return !track->has_moved && now - track->first_seen > time_to_move &&
           track->weak_hits >= weak_a_strong * track->strong_hits;
}

static bool takes_part(const struct round *round, const struct tracked *track, double now)
{
    if (round->weak_boxes && has_outlived_evidence(track, now))
        return false;
    if (round->takes == BY_APPEARANCE)
        return track->confirmed;
    if (round->takes == BY_DISTANCE)
        return track->sought && now - track->last_sought > long_interval;
    if (round->takes == NEW)
        return track->hits <= 2 && !track->missed;
    return track->confirmed == (round->takes == CONFIRMED);
}

static void play(struct tracker *self, const struct round *round, double now,
                 struct detection *detections, int32_t count)
{
    g_autoptr(GPtrArray) tracks = g_ptr_array_new();
    g_autoptr(GPtrArray) boxes = g_ptr_array_new();
    for (guint i = 0; i < self->tracks->len; i++) {
        struct tracked *track = self->tracks->pdata[i];
        if (!track->matched && takes_part(round, track, now))
            g_ptr_array_add(tracks, track);
    }
    for (int32_t i = 0; i < count; i++) {
        if (!detections[i].track && !detections[i].duplicate &&
            tracker_finds_strong(self, &detections[i]) != round->weak_boxes)
            g_ptr_array_add(boxes, &detections[i]);
    }
    if (tracks->len == 0 || boxes->len == 0)
        return;
    g_autoptr(box_grid) grid = grid_of(boxes, round->padding);
    g_autofree int32_t *chosen = g_new(int32_t, tracks->len);
    assignment_solve((int32_t)tracks->len, (int32_t)boxes->len, offer_boxes,
                     &(struct matching){self, round, tracks, boxes, now, grid}, chosen);
    for (guint i = 0; i < tracks->len; i++) {
        if (chosen[i] == UNASSIGNED)
            continue;
        struct tracked *track = tracks->pdata[i];
        struct detection *detection = boxes->pdata[chosen[i]];
        const double share = fmin(1, detection->object->score / track->usual_score);
        const double seconds = fmin(now - track->last_seen, longest_prediction);
        /* The filter takes a new track to be slow, and would fall behind one that is not. */
        if (round->takes == NEW)
            kalman_filter_allow_leap(&track->filter, seconds);
        /* Where boxes overlap, one may be cut short or take in its neighbour. */
        const double trust = share * share / (1 + 1.5 * detection->covered);
        kalman_filter_update(&track->filter, seconds, detection->object->box, fmax(trust, 0.01));
        note_detection(self, track, detection, now);
    }
}

static bool is_part_of(fv_box part, fv_box whole)
{
    return box_area(part) < box_area(whole) &&
           box_area(box_intersection(part, whole)) > part_inside * box_area(part) &&
           (part.x1 - part.x0 > part_span * (whole.x1 - whole.x0) ||
            part.y1 - part.y0 > part_span * (whole.y1 - whole.y0));
}

static void compare_boxes(struct detection *detection, const struct detection *other)
{
    const fv_box box = detection->object->box, other_box = other->object->box;
    const double inside = box_area(box_intersection(box, other_box)) / box_area(box);
    if (inside == 0)
        return;
    const bool same_label = strcmp(detection->object->label, other->object->label) == 0;
    /* Detectors suppress boxes within a class, so a pickup comes as both a car and a truck. */
    if (!same_label && box_overlap(box, other_box) > duplicate_iou) {
        detection->duplicate |= other < detection && !other->duplicate;
        return;
    }
    if (same_label && (!detection->whole || other < detection->whole) && is_part_of(box, other_box))
        detection->whole = other;
    if (same_label)
        detection->covered = fmax(detection->covered, inside);
}

static void find_overlaps(struct detection *detections, int32_t count)
{
    g_autoptr(GPtrArray) all = g_ptr_array_sized_new(count);
    for (int32_t i = 0; i < count; i++)
        g_ptr_array_add(all, &detections[i]);
    g_autoptr(box_grid) grid = grid_of(all, 0);
    for (int32_t at = 0; at < count; at++) {
        guint near_count;
        const guint *near = box_grid_near(grid, detections[at].object->box, &near_count);
        for (guint i = 0; i < near_count; i++) {
            if (near[i] != (guint)at)
                compare_boxes(&detections[at], &detections[near[i]]);
        }
    }
}

/* A box on part of a tracked object starts no track, and a track that has been such a part for a
 * quarter of its life ends. Someone who walks behind another has had a life of their own. */
static void drop_parts(struct detection *detections, int32_t count, double now)
{
    for (struct detection *part = detections; part < detections + count; part++) {
        if (!part->whole || !part->whole->track)
            continue;
        struct tracked *track = part->track;
        if (track) {
            track->part_time += fmin(now - track->last_sought, evidence_interval / 2);
            if (track->part_time < (now - track->first_seen) / 4)
                continue;
            track->ended = true;
        }
        part->track = NULL;
        part->duplicate = true;
    }
}

/* Age counts from the first miss, since a frame that the model skipped tells nothing. */
static bool is_too_old(const struct tracker *self, const struct tracked *track, double now)
{
    return now - track->first_missed + CLOCK_SLACK >= self->max_age;
}

static void age(struct tracker *self, double now)
{
    for (guint i = 0; i < self->tracks->len; i++) {
        struct tracked *track = self->tracks->pdata[i];
        if (!track->sought && !track->matched)
            continue;
        track->last_sought = now;
        if (track->matched)
            continue;
        if (!track->missed)
            track->first_missed = now;
        track->missed_twice = track->missed;
        track->missed = true;
        track->ended = !track->confirmed || is_too_old(self, track, now);
    }
}

/* One miss may be the model's slip, and waits for the next inference. After two, waiting would hand
 * the track to whoever next wakes the model. */
void tracker_skip(struct tracker *self, double now)
{
    for (guint i = 0; i < self->tracks->len; i++) {
        struct tracked *track = self->tracks->pdata[i];
        track->ended = track->missed_twice && is_too_old(self, track, now);
    }
}

/* A parked car may come as its two halves for a while, and its track has taken the other. */
static bool is_part_of_track(const struct tracker *self, const struct detection *detection)
{
    if (detection->whole && detection->whole->track)
        return true;
    for (guint i = 0; i < self->tracks->len; i++) {
        const struct tracked *track = self->tracks->pdata[i];
        if (track->matched && track->last_at_rest - track->rest_since > time_to_leave &&
            is_part_of(detection->object->box, track->rest) &&
            label_vote_knows(&track->vote, detection->object->label))
            return true;
    }
    return false;
}

/* Returns how many it had no room for. */
static int32_t start_tracks(struct tracker *self, double now, struct detection *detections,
                            int32_t count)
{
    int32_t dropped = 0;
    for (int32_t i = 0; i < count; i++) {
        struct detection *detection = &detections[i];
        if (detection->track || !tracker_finds_strong(self, detection))
            continue;
        detection->duplicate = is_part_of_track(self, detection);
        if (detection->duplicate)
            continue;
        if (self->tracks->len >= (guint)self->max_tracks) {
            dropped++;
            continue;
        }
        struct tracked *track = g_new(struct tracked, 1);
        *track = (struct tracked){.filter = kalman_filter_new(detection->object->box),
                                  .origin = detection->object->box,
                                  .first_seen = now,
                                  .last_seen = now,
                                  .last_sought = now};
        note_detection(self, track, detection, now);
        g_ptr_array_add(self->tracks, track);
    }
    return dropped;
}

int32_t tracker_update(struct tracker *self, const fv_packet *packet, double now,
                       struct detection *detections, int32_t count)
{
    /* Where all boxes overlap, the work grows with the square of this. */
    const int32_t excess = MAX(0, count - MAX(4 * self->max_tracks, 1000));
    count -= excess;
    for (guint i = 0; i < self->tracks->len; i++) {
        struct tracked *track = self->tracks->pdata[i];
        track->expected = tracked_box_at(track, now);
        track->sought = was_in_view(packet, track->vote.tallies[0].label, track->expected);
        track->matched = false;
    }
    find_overlaps(detections, count);
    for (size_t i = 0; i < G_N_ELEMENTS(rounds); i++)
        play(self, &rounds[i], now, detections, count);
    drop_parts(detections, count, now);
    age(self, now);
    return excess + start_tracks(self, now, detections, count);
}

void tracker_move_view(struct tracker *self, const fv_transform *map)
{
    for (guint i = 0; i < self->tracks->len; i++) {
        struct tracked *track = self->tracks->pdata[i];
        kalman_filter_transform(&track->filter, map);
        track->rest = box_carried(track->rest, map);
        track->origin = box_carried(track->origin, map);
    }
}

bool tracker_finds_hidden(const struct tracker *self, const struct tracked *track, double now)
{
    /* A brief or faint track may have been no object at all. */
    if (track->usual_score < self->min_score ||
        now - track->first_missed >= (track->last_seen - track->first_seen) / 2)
        return false;
    const fv_box box = tracked_box_at(track, now);
    for (guint i = 0; i < self->tracks->len; i++) {
        const struct tracked *other = self->tracks->pdata[i];
        if (!other->missed &&
            box_area(box_intersection(box, tracked_box_at(other, now))) > box_area(box) / 2)
            return true;
    }
    return false;
}
