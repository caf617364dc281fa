#include "analytics/tracker.h"

#include "analytics/assignment.h"
#include "analytics/geometry.h"
#include "analytics/stream_clock.h"
#include "common/box_grid.h"
#include "common/boxes.h"

#include <math.h>
#include <string.h>

/* A doubtful box, or one with a new label, is believed only this close to where a track expects. */
static const double close_iou = 0.4;
static const double duplicate_iou = 0.7;

/* Each detector has its own range of scores. A box well below its track's usual score shows a part
 * of the object, or two objects as one, however high the score is. */
static const double doubtful_share = 0.75;
static const int32_t usual_score_span = 30; /* boxes */

/* One box that scores 0.95 is enough, or two of 0.8, or five of 0.5. */
static const double evidence_to_confirm = 2.99;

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

/* A round of matching, among the tracks and boxes that the earlier rounds left. */
struct round {
    enum {
        CONFIRMED,
        TENTATIVE,
        NEW,
        BY_DISTANCE /* all, after a long interval */
    } takes;
    bool weak_boxes;
    float padding; /* around both boxes, as a share of their size */
};

static const struct round rounds[] = {
    /* Over a long interval, a track's own box may not overlap it, and a neighbour's may. */
    {BY_DISTANCE, false, 0},
    {CONFIRMED, false, 0},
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

static fv_box padded(fv_box box, float share)
{
    const float x = (box.x1 - box.x0) * share, y = (box.y1 - box.y0) * share;
    return (fv_box){box.x0 - x, box.y0 - y, box.x1 + x, box.y1 + y};
}

static double gain(const struct matching *matching, const struct tracked *track,
                   const fv_object *object)
{
    const struct round *round = matching->round;
    const double iou =
        box_overlap(padded(track->expected, round->padding), padded(object->box, round->padding));
    if (iou <= matching->tracker->min_iou)
        return 0;
    const bool familiar = label_vote_knows(&track->vote, object->label);
    const bool doubtful = round->weak_boxes || object->score < doubtful_share * track->usual_score;
    if ((doubtful || !familiar) && (iou < close_iou || round->padding > 0))
        return 0;
    return (iou - matching->tracker->min_iou) * object->score * (familiar ? 1 : 0.5);
}

static double reach_of(const struct tracked *track, double now)
{
    const double speed = track->missed      ? missed_reach
                         : track->hits == 1 ? first_reach
                                            : usual_reach;
    return speed * longer_side_of(track->expected) *
           fmin(now - track->last_seen, longest_prediction);
}

static double gain_by_distance(const struct tracked *track, const fv_object *object, double reach)
{
    const double likeness = shape_overlap(track->expected, object->box);
    if (likeness < least_shape_iou || !label_vote_knows(&track->vote, object->label))
        return 0;
    const fv_point shift = shift_between(track->expected, object->box);
    return (1 - hypot(shift.x, shift.y) / reach) * likeness;
}

static void offer_boxes(void *user, int32_t index, struct assignment_row *row)
{
    const struct matching *matching = user;
    const struct tracked *track = matching->tracks->pdata[index];
    const bool by_distance = matching->round->takes == BY_DISTANCE;
    const float reach = by_distance ? reach_of(track, matching->now) : 0;
    const fv_box box = padded(track->expected, matching->round->padding);
    guint count;
    const guint *near = box_grid_near(
        matching->grid, (fv_box){box.x0 - reach, box.y0 - reach, box.x1 + reach, box.y1 + reach},
        &count);
    for (guint i = 0; i < count; i++) {
        const fv_object *object =
            ((const struct detection *)matching->detections->pdata[near[i]])->object;
        assignment_offer(row, (int32_t)near[i],
                         by_distance ? gain_by_distance(track, object, reach)
                                     : gain(matching, track, object));
    }
}

static box_grid *grid_of(const GPtrArray *detections, float padding)
{
    g_autofree fv_box *boxes = g_new(fv_box, detections->len);
    for (guint i = 0; i < detections->len; i++)
        boxes[i] = padded(((const struct detection *)detections->pdata[i])->object->box, padding);
    box_grid *grid = box_grid_new(boxes, sizeof *boxes, detections->len);
    for (guint i = 0; i < detections->len; i++)
        box_grid_add(grid, i, boxes[i]);
    return grid;
}

static void note_detection(const struct tracker *self, struct tracked *track,
                           struct detection *detection, double now)
{
    label_vote_cast(&track->vote, detection->object, now - track->last_seen);
    track->score = detection->object->score;
    track->hits = MIN(track->hits + 1, usual_score_span);
    track->usual_score += (track->score - track->usual_score) / track->hits;
    /* As if each box were wrong by a chance of its own. */
    const double weight = CLAMP((now - track->last_seen) / evidence_interval, 1, most_weight);
    if (tracker_finds_strong(self, detection))
        track->evidence -= weight * log(CLAMP(1 - track->score, 1e-3, 0.9));
    track->confirmed |= track->evidence >= evidence_to_confirm;
    if (!track->confirmed)
        track_path_add(&track->path, (struct track_box){now, detection->object->box});
    track->last_seen = now;
    track->missed = track->missed_twice = false;
    track->matched = true;
    detection->track = track;
}

static bool takes_part(const struct round *round, const struct tracked *track, double interval)
{
    if (round->takes == BY_DISTANCE)
        return interval > long_interval;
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
        if (!track->matched && takes_part(round, track, now - self->last_update))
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
        kalman_filter_update(&track->filter, seconds, detection->object->box,
                             fmax(share * share, 0.01));
        note_detection(self, track, detection, now);
    }
}

/* Detectors suppress boxes within a class, so a pickup comes as both a car and a truck. */
static void mark_duplicates(struct detection *detections, int32_t count)
{
    g_autoptr(GPtrArray) all = g_ptr_array_sized_new(count);
    for (int32_t i = 0; i < count; i++)
        g_ptr_array_add(all, &detections[i]);
    g_autoptr(box_grid) grid = grid_of(all, 0);
    for (int32_t at = 0; at < count; at++) {
        struct detection *detection = &detections[at];
        const fv_object *object = detection->object;
        guint near_count;
        const guint *near = box_grid_near(grid, object->box, &near_count);
        for (guint i = 0; i < near_count && !detection->duplicate; i++) {
            const struct detection *other = &detections[near[i]];
            detection->duplicate = other < detection && !other->duplicate &&
                                   box_overlap(object->box, other->object->box) > duplicate_iou &&
                                   strcmp(object->label, other->object->label) != 0;
        }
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

/* Returns how many it had no room for. */
static int32_t start_tracks(struct tracker *self, double now, struct detection *detections,
                            int32_t count)
{
    int32_t dropped = 0;
    for (int32_t i = 0; i < count; i++) {
        struct detection *detection = &detections[i];
        if (detection->track || !tracker_finds_strong(self, detection))
            continue;
        if (self->tracks->len >= (guint)self->max_tracks) {
            dropped++;
            continue;
        }
        struct tracked *track = g_new(struct tracked, 1);
        *track = (struct tracked){.filter = kalman_filter_new(detection->object->box),
                                  .first_seen = now,
                                  .last_seen = now};
        note_detection(self, track, detection, now);
        g_ptr_array_add(self->tracks, track);
    }
    return dropped;
}

int32_t tracker_update(struct tracker *self, double now, struct detection *detections,
                       int32_t count)
{
    /* Where all boxes overlap, the work grows with the square of this. */
    const int32_t excess = MAX(0, count - MAX(4 * self->max_tracks, 1000));
    count -= excess;
    for (guint i = 0; i < self->tracks->len; i++) {
        struct tracked *track = self->tracks->pdata[i];
        track->expected = tracked_box_at(track, now);
        track->matched = false;
    }
    mark_duplicates(detections, count);
    for (size_t i = 0; i < G_N_ELEMENTS(rounds); i++)
        play(self, &rounds[i], now, detections, count);
    age(self, now);
    self->last_update = now;
    return excess + start_tracks(self, now, detections, count);
}
