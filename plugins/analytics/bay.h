/* Whether one parking bay is taken, steadily, from the vehicles that are seen in it. */
#ifndef FOVEA_ANALYTICS_BAY_H
#define FOVEA_ANALYTICS_BAY_H

#include <fovea/packet.h>

/* A place in the bay where a vehicle is seen. */
struct stay {
    bool exists;
    bool seen; /* in the inference at hand */
    fv_box box;
    double first_seen, last_seen;
    int64_t hits, looks; /* inferences since the first: those that saw it, and all */
    int64_t misses;      /* in a row */
};

/* Starts zeroed, which is unknown. */
struct bay {
    bool known;
    struct stay parked;  /* while it is not known, as it last was */
    struct stay arrival; /* may yet turn out to be passing */
    bool hidden;         /* at the latest inference, something else covered the parked vehicle */
    double missed_for;   /* seconds since that was seen; those in hiding count for little */
    double watched_for;  /* since it became unknown */
    int64_t looks;       /* likewise */
};

/* For each inference: the first for each vehicle in the bay, which is true for the one
 * that is parked there, and then the second. */
bool bay_see(struct bay *self, fv_box vehicle, double now);
void bay_end_look(struct bay *self, double now);

/* For each frame, which comes `elapsed` seconds after the one before. */
void bay_judge(struct bay *self, double now, double elapsed, double occupied_after,
               double free_after);

/* For a still picture: takes what its inference saw for the truth. */
void bay_believe(struct bay *self);

/* It is unknown until it has been judged again. */
void bay_lose_sight(struct bay *self);

#endif
