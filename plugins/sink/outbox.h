/* Messages that wait on the disk, one in each file, so that they outlast the process.
 *
 * A step's folder is locked while it runs. A second run of the same step takes another, and the
 * next to start takes over whatever is left in those that nobody holds. A folder is named for the
 * step and for its receiver, and is found again if either stays the same. A step is the same only
 * while the others of its kind keep their receivers, since unnamed ones go by their order. */
#ifndef FOVEA_SINK_OUTBOX_H
#define FOVEA_SINK_OUTBOX_H

#include "sink/publisher.h"

struct outbox;

/* Posts what earlier runs have left, oldest first. It borrows the publisher, whose bound is
 * `max_bytes`. `receiver` is any text that tells where the messages go, and `others` where those of
 * the stream's other such steps go. */
struct outbox *outbox_open(fv_node *node, struct publisher *publisher, const char *receiver,
                           const char *others, size_t max_bytes);

/* Writes and syncs a file, and posts that. If the disk refuses, the text waits in memory. It
 * consumes `text`. From one thread at a time. */
void outbox_post(struct outbox *self, char *text, bool may_wait);

/* After the publisher has ended. */
void outbox_close(struct outbox *self);

#endif
