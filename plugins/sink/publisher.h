/* Sending to a server that may be slow or away, without holding up the stream.
 *
 * Messages wait in a bounded queue, whose oldest are dropped and counted. A thread connects, sends,
 * and connects again, for as long as the step runs. */
#ifndef FOVEA_SINK_PUBLISHER_H
#define FOVEA_SINK_PUBLISHER_H

#include "sink/transport.h"

#include <glib.h>

struct publisher_options {
    const struct transport *transport;
    const void *settings;         /* the transport's; borrowed for the publisher's life */
    const char *const *addresses; /* of the server, ending in NULL; borrowed likewise */
    const char *nouns;            /* what the messages are, such as "messages" */
    size_t capacity;

    /* Each may be 0 for the usual. */
    size_t max_bytes, max_batch;
    double timeout; /* seconds for connecting, and for a batch */
};

struct publisher;

FV_MUST_CHECK fv_status publisher_new(fv_node *node, const struct publisher_options *options,
                                      struct publisher **made);

/* Takes the message's data or path, which g_free() releases. If the queue is full and `may_wait`,
 * as a file may, it waits for room while the server is taking messages. */
void publisher_post(struct publisher *self, struct message message, bool may_wait);

/* A step's `drain` and `stop`. The first waits only while the server is taking messages, and counts
 * the rest as dropped, less those in files. Unless the stream is live, it fails if any are left.
 * Those with events are added to `unsent`, if given, as text. */
FV_MUST_CHECK fv_status publisher_finish(struct publisher *self, GPtrArray *unsent);
void publisher_free(struct publisher *self);

#endif
