#include "event_log.h"

#include "history.h"

#include <string.h>

enum {
    KEPT_EVENTS = 4096,
    EVENTS_A_READ = 64, /* so that a reader holds the lock only briefly */
};

struct event_log {
    GMutex lock;
    GCond grown;
    int64_t last_id;
    bool closed;
    struct entry {
        char *stream, *json;
        int64_t ticket; /* of the history */
    } entries[KEPT_EVENTS];
};

struct event_log *event_log_new(void)
{
    return g_new0(struct event_log, 1);
}

static void clear_entry(struct entry *entry)
{
    g_free(entry->stream);
    g_free(entry->json);
}

void event_log_free(struct event_log *log)
{
    for (size_t i = 0; i < KEPT_EVENTS; i++)
        clear_entry(&log->entries[i]);
    g_mutex_clear(&log->lock);
    g_cond_clear(&log->grown);
    g_free(log);
}

void event_log_add(struct event_log *log, const char *stream, const json_t *result, size_t index)
{
    int64_t ticket;
    json_auto_t *json = history_add_event(result, index, &ticket);
    const struct entry fresh = {g_strdup(stream), json_line(json), ticket};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    struct entry *entry = &log->entries[++log->last_id % KEPT_EVENTS];
    clear_entry(entry);
    *entry = fresh;
    g_cond_broadcast(&log->grown);
}

int64_t event_log_last_id(struct event_log *log)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    return log->last_id;
}

bool event_log_read(struct event_log *log, int64_t *after, const char *stream, double seconds,
                    GString *text)
{
    const int64_t deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    while (*after >= log->last_id && !log->closed &&
           g_cond_wait_until(&log->grown, &log->lock, deadline))
        continue;
    if (*after >= log->last_id)
        return !log->closed;
    const int64_t missed = log->last_id - KEPT_EVENTS - *after;
    if (missed > 0) {
        g_string_append_printf(text, "event: missed\ndata: {\"count\":%" G_GINT64_FORMAT "}\n\n",
                               missed);
        *after += missed;
    }
    int64_t ticket = 0;
    for (int i = 0; i < EVENTS_A_READ && *after < log->last_id; i++) {
        const struct entry *entry = &log->entries[++*after % KEPT_EVENTS];
        if (stream && strcmp(stream, entry->stream) != 0)
            continue;
        g_string_append_printf(text, "id: %" G_GINT64_FORMAT "\ndata: %s\n\n", *after, entry->json);
        ticket = MAX(ticket, entry->ticket);
    }
    g_clear_pointer(&locker, g_mutex_locker_free);
    history_await_commit(ticket);
    return true;
}

void event_log_close(struct event_log *log)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    log->closed = true;
    g_cond_broadcast(&log->grown);
    int64_t ticket = 0;
    for (size_t i = 0; i < KEPT_EVENTS; i++)
        ticket = MAX(ticket, log->entries[i].ticket);
    g_clear_pointer(&locker, g_mutex_locker_free);
    history_await_commit(ticket);
}
