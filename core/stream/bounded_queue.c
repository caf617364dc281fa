#include "stream/bounded_queue.h"

struct fv_bounded_queue {
    GMutex lock;
    GCond changed;
    GQueue items;
    size_t capacity;
    GDestroyNotify free_item;
    bool closed;
};

fv_bounded_queue *fv_bounded_queue_new(size_t capacity, GDestroyNotify free_item)
{
    fv_bounded_queue *queue = g_new0(fv_bounded_queue, 1);
    queue->capacity = capacity;
    queue->free_item = free_item;
    return queue;
}

void fv_bounded_queue_free(fv_bounded_queue *queue)
{
    if (!queue)
        return;
    fv_bounded_queue_discard(queue);
    g_mutex_clear(&queue->lock);
    g_cond_clear(&queue->changed);
    g_free(queue);
}

static bool is_full(const fv_bounded_queue *queue)
{
    return queue->items.length >= queue->capacity;
}

fv_status fv_bounded_queue_put(fv_bounded_queue *queue, void *item, int64_t deadline)
{
    g_mutex_lock(&queue->lock);
    while (!queue->closed && is_full(queue) &&
           fv_wait_until(&queue->changed, &queue->lock, deadline))
        continue;
    const fv_status status = queue->closed ? FV_END : is_full(queue) ? FV_TIMEOUT : FV_OK;
    if (status == FV_OK) {
        g_queue_push_tail(&queue->items, item);
        g_cond_broadcast(&queue->changed);
    }
    g_mutex_unlock(&queue->lock);
    if (status != FV_OK)
        queue->free_item(item);
    return status;
}

fv_status fv_bounded_queue_take(fv_bounded_queue *queue, int64_t deadline, void **item)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    while (!queue->closed && g_queue_is_empty(&queue->items) &&
           fv_wait_until(&queue->changed, &queue->lock, deadline))
        continue;
    *item = g_queue_pop_head(&queue->items);
    if (!*item)
        return queue->closed ? FV_END : FV_TIMEOUT;
    g_cond_broadcast(&queue->changed);
    return FV_OK;
}

void fv_bounded_queue_close(fv_bounded_queue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    queue->closed = true;
    g_cond_broadcast(&queue->changed);
}

void fv_bounded_queue_discard(fv_bounded_queue *queue)
{
    fv_bounded_queue_close(queue);
    for (void *item; fv_bounded_queue_take(queue, 0, &item) == FV_OK;)
        queue->free_item(item);
}
