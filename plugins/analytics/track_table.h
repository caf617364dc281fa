/* What a step keeps about each tracked object, from its first box until it is gone. */
#ifndef FOVEA_ANALYTICS_TRACK_TABLE_H
#define FOVEA_ANALYTICS_TRACK_TABLE_H

#include "analytics/blackout.h"
#include "analytics/report.h"
#include "analytics/track_link.h"

#include <glib.h>

/* The first field of a step's own struct, which starts zeroed. */
struct track_entry {
    int64_t track; /* its latest */
    char *label;
    struct track_tail tail; /* during `move`, up to the box before */
    double last_shown;      /* predicted boxes count */
    const char *end_reason; /* NULL while its track lasts */
    double ended_at;
};

/* Any but `move` may be NULL. */
struct track_table_callbacks {
    size_t entry_size;
    /* For each box that a model saw, in order, those from before its track was confirmed too. */
    fv_status (*move)(void *state, void *entry, struct track_box detection, fv_packet *packet);
    /* Then for each of the packet's tracked objects, the predicted ones too. */
    fv_status (*visit)(void *state, void *entry, fv_object *object, fv_packet *packet);
    /* When its track ends, takes a label that was not asked for, or is replaced by a new one. */
    fv_status (*end)(void *state, void *entry, fv_packet *packet);
    /* Above 0 if a new track that starts with `first` is this object again; the best fit gets the
     * entry. With this, an entry outlasts its track by some seconds. */
    double (*fit)(const void *state, const void *entry, struct track_box first);
    /* After `end`, once no new track can get it. */
    fv_status (*forget)(void *state, void *entry, fv_packet *packet);
    /* A replaced track that comes back beside the new one goes on from where it was, not afresh. */
    bool resumes;
};

/* Starts zeroed. */
struct track_table {
    GHashTable *entries;  /* by track; NULL before the first packet */
    GHashTable *replaced; /* by track, for `resumes`: copies of entries that a new track took */
    GQueue ended;         /* entries that wait for a new track, the oldest first */
    struct stream_clock clock;
    fv_box view;      /* the whole of the last frame */
    bool blind;       /* since the model last looked, the camera or the model has gone away */
    bool interrupted; /* this packet ends all tracks */
    struct blackout blackout;
};

/* Call it once for each packet. */
FV_MUST_CHECK fv_status track_table_follow(struct track_table *self,
                                           const struct track_table_callbacks *calls, void *state,
                                           fv_texts labels, fv_packet *packet);

void track_table_clear(struct track_table *self);

#endif
