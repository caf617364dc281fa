/* Which box continues which track: ByteTrack's matching (Zhang and others, 2022), with appearance.
 */
#ifndef FOVEA_ANALYTICS_TRACKER_H
#define FOVEA_ANALYTICS_TRACKER_H

#include "analytics/appearance.h"
#include "analytics/kalman_filter.h"
#include "analytics/label_vote.h"
#include "analytics/track_path.h"

#include <glib.h>

struct tracked {
    int64_t id; /* for the caller to give, once it is confirmed */
    bool confirmed;
    bool ended; /* for the caller to remove */
    struct kalman_filter filter;
    struct label_vote vote;
    struct appearance appearance;
    int64_t views; /* that `appearance` is made of */
    float score;   /* of its last box */
    double usual_score, evidence;
    int32_t hits;      /* counted only as far as they matter */
    bool missed;       /* when the model last looked */
    bool missed_twice; /* and the time before */
    double first_seen, last_seen, first_missed;
    double last_sought; /* when the model last looked where it is */
    double part_time;   /* for which its box has been a part of another track's */
    fv_box rest;        /* the place that it has kept lately */
    double rest_since, last_at_rest;
    fv_box origin;  /* its first box */
    bool has_moved; /* off that */
    int64_t strong_hits, weak_hits;
    struct track_path path; /* until it was confirmed */
    /* In the frame at hand: */
    fv_box expected;
    bool sought; /* the model looked where it is expected */
    bool matched;
};

struct detection {
    fv_object *object;
    struct appearance appearance; /* may be unknown */
    /* The tracker fills in the rest. */
    struct tracked *track;         /* that it continues or starts, or NULL */
    bool duplicate;                /* another box stands for the same thing */
    const struct detection *whole; /* the best box that it seems to be a part of, or NULL */
    double covered;                /* the most of it that lies in one other box */
};

struct tracker {
    double min_score, min_iou, max_age;
    int32_t max_tracks;
    GPtrArray *tracks; /* of struct tracked, the oldest first */
    struct appearance_scale scale;
};

void tracked_free(void *track);

fv_box tracked_box_at(const struct tracked *track, double now);

bool tracker_finds_strong(const struct tracker *self, const struct detection *detection);

/* Takes in all that a detector saw in one frame, the best first.
 * Returns how many boxes it had no room for. */
int32_t tracker_update(struct tracker *self, const fv_packet *packet, double now,
                       struct detection *detections, int32_t count);

/* Whether a track that the model has missed is likely to be behind one that it saw. */
bool tracker_finds_hidden(const struct tracker *self, const struct tracked *track, double now);

/* The camera has moved: `map` leads from the last frame's pixels to this one's. */
void tracker_move_view(struct tracker *self, const fv_transform *map);

/* For a frame that no detector saw. */
void tracker_skip(struct tracker *self, double now);

#endif
