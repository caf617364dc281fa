/* Which box continues which track: ByteTrack's matching (Zhang and others, 2022). */
#ifndef FOVEA_ANALYTICS_TRACKER_H
#define FOVEA_ANALYTICS_TRACKER_H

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
    float score; /* of its last box */
    double usual_score, evidence;
    int32_t hits;      /* counted only as far as they matter */
    bool missed;       /* when the model last looked */
    bool missed_twice; /* and the time before */
    double first_seen, last_seen, first_missed;
    struct track_path path; /* until it was confirmed */
    /* In the frame at hand: */
    fv_box expected;
    bool matched;
};

struct detection {
    fv_object *object;
    struct tracked *track; /* that it continues or starts, or NULL */
    bool duplicate;        /* another box, with another label, stands for the same thing */
};

struct tracker {
    double min_score, min_iou, max_age;
    int32_t max_tracks;
    GPtrArray *tracks; /* of struct tracked, the oldest first */
    double last_update;
};

void tracked_free(void *track);

fv_box tracked_box_at(const struct tracked *track, double now);

bool tracker_finds_strong(const struct tracker *self, const struct detection *detection);

/* Takes in all that a detector saw in one frame, the best first.
 * Returns how many boxes it had no room for. */
int32_t tracker_update(struct tracker *self, double now, struct detection *detections,
                       int32_t count);

/* For a frame that no detector saw. */
void tracker_skip(struct tracker *self, double now);

#endif
