/* The label of a track: the one that its boxes have had the most, lately. */
#ifndef FOVEA_ANALYTICS_LABEL_VOTE_H
#define FOVEA_ANALYTICS_LABEL_VOTE_H

#include <fovea/packet.h>

/* Starts zeroed. */
struct label_vote {
    struct label_tally {
        char *label;
        int32_t class_id;
        double weight;
    } tallies[4]; /* the winner first */
};

/* Adds the object's label, this long after the last vote. */
void label_vote_cast(struct label_vote *self, const fv_object *object, double seconds);

/* Whether the track has had this label. */
bool label_vote_knows(const struct label_vote *self, const char *label);

void label_vote_clear(struct label_vote *self);

#endif
