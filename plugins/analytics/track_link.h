/* Whether a new track continues one that was lost, judged by position and velocity alone. */
#ifndef FOVEA_ANALYTICS_TRACK_LINK_H
#define FOVEA_ANALYTICS_TRACK_LINK_H

#include "analytics/track_path.h"

/* How a track ends so far. Starts zeroed. */
struct track_tail {
    struct track_box last;
    fv_point shift; /* of its centre, in `seconds`; both fade, so that they tell of late */
    double seconds;
    bool started;
};

void track_tail_extend(struct track_tail *self, struct track_box detection);

bool track_tail_is_still(const struct track_tail *self);

/* Whether it is at an edge of `view`, on its way out. */
bool track_tail_is_leaving(const struct track_tail *self, fv_box view);

/* The `least_progress` for a visit to a zone. One that walks out of sight and one that walks in at
 * the same place are two, as at a door. */
#define VISIT_PROGRESS 0.5

/* Above 0 if the object may have got to `first` while it was out of sight, and more for a better
 * fit. It must have gone on by at least `least_progress` of what its velocity would give. */
double track_tail_fit(const struct track_tail *self, struct track_box first, double least_progress);

#endif
