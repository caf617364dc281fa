/* A bounded queue between an application and a stream. */
#ifndef FOVEA_STREAM_BOUNDED_QUEUE_H
#define FOVEA_STREAM_BOUNDED_QUEUE_H

#include "base/base.h"

typedef struct fv_bounded_queue fv_bounded_queue;

fv_bounded_queue *fv_bounded_queue_new(size_t capacity, GDestroyNotify free_item);
void fv_bounded_queue_free(fv_bounded_queue *queue);

/* Consumes `item`. FV_END once the queue is closed. */
FV_MUST_CHECK fv_status fv_bounded_queue_put(fv_bounded_queue *queue, void *item, int64_t deadline);

/* FV_END once the queue is closed and empty. */
FV_MUST_CHECK fv_status fv_bounded_queue_take(fv_bounded_queue *queue, int64_t deadline,
                                              void **item);

void fv_bounded_queue_close(fv_bounded_queue *queue);

/* Closes it, and frees what is in it. */
void fv_bounded_queue_discard(fv_bounded_queue *queue);

#endif
