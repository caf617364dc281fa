#include "stream/mailbox.h"

struct fv_mailbox {
    GMutex lock;
    GCond changed;
    GQueue items;
    size_t capacity;
    GDestroyNotify free_item;
    bool closed;
};

fv_mailbox *fv_mailbox_new(size_t capacity, GDestroyNotify free_item)
{
    fv_mailbox *mailbox = g_new0(fv_mailbox, 1);
    mailbox->capacity = capacity;
    mailbox->free_item = free_item;
    return mailbox;
}

void fv_mailbox_free(fv_mailbox *mailbox)
{
    if (!mailbox)
        return;
    fv_mailbox_discard(mailbox);
    g_mutex_clear(&mailbox->lock);
    g_cond_clear(&mailbox->changed);
    g_free(mailbox);
}

static bool is_full(const fv_mailbox *mailbox)
{
    return mailbox->items.length >= mailbox->capacity;
}

fv_status fv_mailbox_put(fv_mailbox *mailbox, void *item, int64_t deadline)
{
    g_mutex_lock(&mailbox->lock);
    while (!mailbox->closed && is_full(mailbox) &&
           fv_wait_until(&mailbox->changed, &mailbox->lock, deadline))
        continue;
    const fv_status status = mailbox->closed ? FV_END : is_full(mailbox) ? FV_TIMEOUT : FV_OK;
    if (status == FV_OK) {
        g_queue_push_tail(&mailbox->items, item);
        g_cond_broadcast(&mailbox->changed);
    }
    g_mutex_unlock(&mailbox->lock);
    if (status != FV_OK)
        mailbox->free_item(item);
    return status;
}

fv_status fv_mailbox_take(fv_mailbox *mailbox, int64_t deadline, void **item)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mailbox->lock);
    while (!mailbox->closed && g_queue_is_empty(&mailbox->items) &&
           fv_wait_until(&mailbox->changed, &mailbox->lock, deadline))
        continue;
    *item = g_queue_pop_head(&mailbox->items);
    if (!*item)
        return mailbox->closed ? FV_END : FV_TIMEOUT;
    g_cond_broadcast(&mailbox->changed);
    return FV_OK;
}

void fv_mailbox_close(fv_mailbox *mailbox)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mailbox->lock);
    mailbox->closed = true;
    g_cond_broadcast(&mailbox->changed);
}

void fv_mailbox_discard(fv_mailbox *mailbox)
{
    fv_mailbox_close(mailbox);
    for (void *item; fv_mailbox_take(mailbox, 0, &item) == FV_OK;)
        mailbox->free_item(item);
}
