/* A bounded queue between an application and a stream. */
#ifndef FOVEA_STREAM_MAILBOX_H
#define FOVEA_STREAM_MAILBOX_H

#include "base/base.h"

typedef struct fv_mailbox fv_mailbox;

fv_mailbox *fv_mailbox_new(size_t capacity, GDestroyNotify free_item);
void fv_mailbox_free(fv_mailbox *mailbox);

/* Consumes `item`. FV_END once the mailbox is closed. */
FV_MUST_CHECK fv_status fv_mailbox_put(fv_mailbox *mailbox, void *item, int64_t deadline);

/* FV_END once the mailbox is closed and empty. */
FV_MUST_CHECK fv_status fv_mailbox_take(fv_mailbox *mailbox, int64_t deadline, void **item);

void fv_mailbox_close(fv_mailbox *mailbox);

/* Closes it, and frees what is in it. */
void fv_mailbox_discard(fv_mailbox *mailbox);

#endif
