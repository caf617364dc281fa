/* What a step keeps about each track, from its first box to its end. */
#ifndef FOVEA_ANALYTICS_ROSTER_H
#define FOVEA_ANALYTICS_ROSTER_H

#include "analytics/report.h"
#include "analytics/stream_clock.h"

#include <glib.h>

/* The first field of a step's own struct, which starts zeroed. */
struct member {
    int64_t track;
    char *label;
    double last_shown; /* predicted boxes count */
};

struct roster_calls {
    size_t member_size;
    /* For each of a packet's tracked objects, the predicted ones too. */
    fv_status (*visit)(void *state, void *member, fv_object *object, fv_packet *packet);
    /* When a track ends, or takes a label that was not asked for. May be NULL. */
    fv_status (*part)(void *state, void *member, fv_packet *packet);
};

/* Starts zeroed. */
struct roster {
    GHashTable *members; /* by track; NULL before the first packet */
    struct stream_clock clock;
};

/* Call it once for each packet. */
FV_MUST_CHECK fv_status roster_follow(struct roster *self, const struct roster_calls *calls,
                                      void *state, fv_texts labels, fv_packet *packet);

void roster_clear(struct roster *self);

#endif
