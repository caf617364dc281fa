/* Sending to a server that may be slow or away, without holding up the stream.
 *
 * Parcels wait in a bounded queue, whose oldest are dropped and counted. A thread connects, sends,
 * and connects again, for as long as the step runs. */
#ifndef FOVEA_SINK_COURIER_H
#define FOVEA_SINK_COURIER_H

#include "sink/carrier.h"

#include <glib.h>

struct courier_options {
    const struct carrier *carrier;
    const void *settings;         /* the carrier's; borrowed for the courier's life */
    const char *const *addresses; /* of the server, ending in NULL; borrowed likewise */
    const char *nouns;            /* what the parcels are, such as "messages" */
    size_t capacity;
};

struct courier;

FV_MUST_CHECK fv_status courier_new(fv_node *node, const struct courier_options *options,
                                    struct courier **made);

/* Takes the parcel's data, which g_free() releases. If the queue is full and `may_wait`, as a file
 * may, it waits for room while the server is taking parcels. */
void courier_post(struct courier *self, struct parcel parcel, bool may_wait);

/* A step's `drain` and `stop`. The first waits only while the server is taking parcels, and counts
 * the rest as dropped. Unless the stream is live, it fails if any were. Those with events are
 * added to `unsent`, if given, as text. */
FV_MUST_CHECK fv_status courier_finish(struct courier *self, GPtrArray *unsent);
void courier_free(struct courier *self);

#endif
