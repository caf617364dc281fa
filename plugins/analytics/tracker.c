#include "analytics/tracker.h"

#include "analytics/assignment.h"
#include "analytics/stream_clock.h"

#include <math.h>
#include <string.h>

/* A weak box, or one with a new label, is believed only where a track expects it. */
#define close_iou 0.5
#define duplicate_iou 0.7
#define longest_prediction 1.5
#define evidence_to_confirm 3

/* One pass of matching, between some of the tracks and some of the boxes. */
struct round {
    bool strong, confirmed;
    double min_iou;
    double padding; /* added to each side of both boxes, as a share of its size */
    GPtrArray *tracks, *sightings;
};

void tracked_free(void *track)
{
    label_vote_clear(&((struct tracked *)track)->vote);
    g_free(track);
}

fv_box tracked_box_at(const struct tracked *track, double now)
{
    return box_filter_predict(&track->filter, fmin(now - track->last_seen, longest_prediction));
}

static fv_box padded(fv_box box, float share)
{
    const float x = (box.x1 - box.x0) * share, y = (box.y1 - box.y0) * share;
    return (fv_box){box.x0 - x, box.y0 - y, box.x1 + x, box.y1 + y};
}

static double overlap(fv_box a, fv_box b)
{
    const double width = MIN(a.x1, b.x1) - MAX(a.x0, b.x0);
    const double height = MIN(a.y1, b.y1) - MAX(a.y0, b.y0);
    if (width <= 0 || height <= 0)
        return 0;
    const double areas = (a.x1 - a.x0) * (a.y1 - a.y0) + (b.x1 - b.x0) * (b.y1 - b.y0);
    return width * height / (areas - width * height);
}

static double gain(void *user, int32_t row, int32_t column)
{
    const struct round *round = user;
    const struct tracked *track = round->tracks->pdata[row];
    const fv_object *object = ((struct sighting *)round->sightings->pdata[column])->object;
    const double iou =
        overlap(padded(track->expected, round->padding), padded(object->box, round->padding));
    if (iou <= round->min_iou)
        return 0;
    const double worth = (iou - round->min_iou) * pow(object->score, 1) * (track->misses ? 1 : 1);
    if (label_vote_knows(&track->vote, object->label))
        return worth;
    return iou > close_iou && round->padding == 0 ? worth / 2 : 0;
}

/* Scores add up as log odds, so that a sure object is confirmed at once and a doubtful one only
 * after several frames. */
static double evidence_of(const struct tracker *self, double score)
{
    return score < self->min_score ? 0 : -log(fmax(1 - score, 1e-3));
}

static void note_sighting(const struct tracker *self, struct tracked *track,
                          struct sighting *sighting, double now)
{
    label_vote_cast(&track->vote, sighting->object, now - track->last_seen);
    track->score = sighting->object->score;
    track->evidence += evidence_of(self, track->score);
    track->hits = MIN(track->hits + 1, G_MAXINT16);
    track->misses = 0;
    track->last_seen = now;
    track->matched = true;
    track->confirmed |= track->evidence >= evidence_to_confirm;
    sighting->track = track;
}

static void match(struct tracker *self, struct round round, double now, struct sighting *sightings,
                  int32_t count)
{
    g_autoptr(GPtrArray) tracks = round.tracks = g_ptr_array_new();
    g_autoptr(GPtrArray) boxes = round.sightings = g_ptr_array_new();
    for (guint i = 0; i < self->tracks->len; i++) {
        struct tracked *track = self->tracks->pdata[i];
        const bool lost = track->misses && now - track->first_missed > 0;
        if (!track->matched &&
            (round.padding > 0 ? track->hits <= 1 && !track->misses
                               : track->confirmed == round.confirmed) &&
            !(lost && !round.strong))
            g_ptr_array_add(tracks, track);
    }
    for (int32_t i = 0; i < count; i++) {
        if (!sightings[i].track && !sightings[i].duplicate &&
            (sightings[i].object->score >= self->min_score) == round.strong)
            g_ptr_array_add(boxes, &sightings[i]);
    }
    g_autofree int32_t *chosen = g_new(int32_t, tracks->len);
    assignment_solve((int32_t)tracks->len, (int32_t)boxes->len, gain, &round, chosen);
    for (guint i = 0; i < tracks->len; i++) {
        if (chosen[i] == UNASSIGNED)
            continue;
        struct tracked *track = tracks->pdata[i];
        struct sighting *sighting = boxes->pdata[chosen[i]];
        box_filter_update(&track->filter, fmin(now - track->last_seen, longest_prediction),
                          sighting->object->box, sighting->object->score);
        note_sighting(self, track, sighting, now);
    }
}

/* Detectors suppress boxes within a class, so a pickup comes as both a car and a truck. */
static void mark_duplicates(struct sighting *sightings, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        const fv_object *object = sightings[i].object;
        for (int32_t j = 0; j < i && !sightings[i].duplicate; j++) {
            const fv_object *better = sightings[j].object;
            sightings[i].duplicate = !sightings[j].duplicate &&
                                     overlap(object->box, better->box) > duplicate_iou &&
                                     strcmp(object->label, better->label) != 0;
        }
    }
}

static void age(struct tracker *self, double now)
{
    for (guint i = 0; i < self->tracks->len; i++) {
        struct tracked *track = self->tracks->pdata[i];
        if (track->matched)
            continue;
        if (!track->misses)
            track->first_missed = now;
        track->misses = MIN(track->misses + 1, G_MAXINT16);
        track->ended = track->confirmed ? now - track->first_missed + CLOCK_SLACK >= self->max_age
                                        : track->misses > 0;
    }
}

static bool start_tracks(struct tracker *self, double now, struct sighting *sightings,
                         int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        struct sighting *sighting = &sightings[i];
        if (sighting->track || sighting->duplicate || sighting->object->score < self->min_score)
            continue;
        if (self->tracks->len >= (guint)self->max_tracks)
            return false;
        struct tracked *track = g_new(struct tracked, 1);
        *track = (struct tracked){
            .filter = box_filter_new(sighting->object->box), .first_seen = now, .last_seen = now};
        note_sighting(self, track, sighting, now);
        g_ptr_array_add(self->tracks, track);
    }
    return true;
}

bool tracker_update(struct tracker *self, double now, struct sighting *sightings, int32_t count)
{
    for (guint i = 0; i < self->tracks->len; i++) {
        struct tracked *track = self->tracks->pdata[i];
        track->expected = tracked_box_at(track, now);
        track->matched = false;
    }
    mark_duplicates(sightings, count);
    const struct round rounds[] = {
        {.strong = true, .confirmed = true, .min_iou = self->min_iou},
        {.strong = false, .confirmed = true, .min_iou = close_iou},
        {.strong = true, .confirmed = false, .min_iou = self->min_iou},
        {.strong = false, .confirmed = false, .min_iou = close_iou},
        {.strong = true, .min_iou = 0.2, .padding = 0.5},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rounds); i++)
        match(self, rounds[i], now, sightings, count);
    age(self, now);
    return start_tracks(self, now, sightings, count);
}
