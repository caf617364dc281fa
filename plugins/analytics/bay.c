#include "analytics/bay.h"

#include "analytics/geometry.h"
#include "analytics/stream_clock.h"

#include <math.h>

enum {
    /* However seldom the model looks, one mistake of its changes nothing. */
    LOOKS_TO_CHANGE = 2,
};

/* A vehicle stands if its box keeps within this share of its longer side, and is seen there in this
 * share of the inferences. Traffic that passes bumper to bumper reaches a third. */
static const double most_drift = 0.2, least_hits = 0.4;
static const double longest_flicker = 1.5; /* seconds, for one that is not yet parked */

/* A neighbour can cover an empty bay for good, so hiding only delays the verdict. */
static const double weight_of_hidden_time = 0.1;

static bool holds(const struct stay *stay, fv_box box)
{
    const fv_point shift = shift_between(stay->box, box);
    return stay->exists && hypot(shift.x, shift.y) <= most_drift * longer_side_of(box);
}

bool bay_see(struct bay *self, fv_box vehicle, double now)
{
    const bool is_parked = holds(&self->parked, vehicle);
    if (is_parked)
        self->parked.seen = true;
    else if (holds(&self->arrival, vehicle))
        self->arrival.seen = true;
    else if (!self->arrival.exists)
        self->arrival =
            (struct stay){.exists = true, .seen = true, .box = vehicle, .first_seen = now};
    return is_parked;
}

static void count_look(struct stay *stay, double now)
{
    if (!stay->exists)
        return;
    stay->looks++;
    stay->hits += stay->seen;
    stay->misses = stay->seen ? 0 : stay->misses + 1;
    stay->last_seen = stay->seen ? now : stay->last_seen;
    stay->seen = false;
}

void bay_end_look(struct bay *self, double now)
{
    self->looks++;
    self->known |= self->parked.seen;
    count_look(&self->parked, now);
    count_look(&self->arrival, now);
    if (self->arrival.misses >= LOOKS_TO_CHANGE && now - self->arrival.last_seen > longest_flicker)
        self->arrival.exists = false;
}

/* One that comes to rest elsewhere in a taken bay keeps it taken. */
static void park(struct bay *self)
{
    const double since = (self->parked.exists ? self->parked : self->arrival).first_seen;
    self->parked = self->arrival;
    self->parked.first_seen = since;
    self->known = true;
}

void bay_judge(struct bay *self, double now, double elapsed, double occupied_after,
               double free_after)
{
    struct stay *arrival = &self->arrival, *parked = &self->parked;
    if (arrival->exists && !arrival->misses && arrival->hits >= LOOKS_TO_CHANGE &&
        now - arrival->first_seen + CLOCK_SLACK >= occupied_after) {
        if ((double)arrival->hits >= least_hits * (double)arrival->looks)
            park(self);
        arrival->exists = false;
    }
    self->missed_for += elapsed * (self->hidden ? weight_of_hidden_time : 1);
    if (!parked->misses)
        self->missed_for = 0;
    if (parked->exists && parked->misses >= LOOKS_TO_CHANGE &&
        self->missed_for + CLOCK_SLACK >= free_after) {
        parked->exists = false;
        self->known = true;
    }
    self->watched_for += self->looks ? elapsed : 0;
    self->known |= !parked->exists && self->looks >= LOOKS_TO_CHANGE &&
                   self->watched_for >= (arrival->exists ? 3 : 1) * occupied_after;
}

void bay_believe(struct bay *self)
{
    *self = (struct bay){.known = true,
                         .parked.exists = (self->parked.exists && !self->parked.misses) ||
                                          (self->arrival.exists && !self->arrival.misses)};
}

void bay_lose_sight(struct bay *self)
{
    *self = (struct bay){.parked = self->parked};
    self->parked.misses = 0;
}
