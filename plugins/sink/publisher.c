#include "sink/publisher.h"

#include "common/clock.h"

#include <glib.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    MAX_BYTES = 32 << 20,
    MAX_BATCH = 200,
    MAX_BATCH_BYTES = 256 << 10,
    MAX_SUSPICIONS = 3,
};

/* In seconds. */
static const double answer_timeout = 10; /* for connecting, and for a batch */
static const double longest_stall = 5;   /* of the server, that a file or an ending waits out */
static const double grace_at_stop = 0.2;
static const double idle_interval = 1, stop_poll_interval = 0.05;

struct publisher {
    fv_node *node;
    struct publisher_options options;
    GThread *thread;
    atomic_bool closing;

    GMutex lock;
    GCond changed;
    GQueue waiting; /* struct message */
    size_t count;   /* of those, and of the batch that is being sent */
    size_t bytes;   /* likewise */
    int64_t posted, dropped;
    int64_t kept;    /* in their files, at the end */
    bool down;       /* the last attempt failed */
    double moved_at; /* when the server last took a batch, or had none to take */

    /* The thread's own. */
    double deadline;
    struct backoff backoff;
    int32_t failures; /* in a row */
    char *told;       /* the last failure in the log since the server was last reached */
};

static bool wait_until(struct publisher *self, double time)
{
    return g_cond_wait_until(&self->changed, &self->lock, (int64_t)(time * G_USEC_PER_SEC));
}

/* Under the lock. */
static void release(struct publisher *self, struct message *message)
{
    const bool kept = message->path && message->state == MESSAGE_WAITING && self->closing;
    self->kept += kept;
    if (message->state != MESSAGE_DELIVERED && !kept) {
        self->dropped++;
        fv_node_count_dropped(self->node, 1);
    }
    if (message->path && !kept)
        unlink(message->path);
    self->count--;
    self->bytes -= message->size;
    g_free(message->data);
    g_free(message->path);
    g_free(message);
}

static bool is_full(const struct publisher *self)
{
    return self->count > self->options.capacity || self->bytes > self->options.max_bytes;
}

static int has_run_out(void *data)
{
    const struct publisher *self = data;
    return self->closing || clock_now() > self->deadline;
}

/* It may be empty, when the connection is only to be kept alive. */
static size_t take_batch(struct publisher *self, struct message **batch)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    const double idle_until = clock_now() + idle_interval;
    while (!self->waiting.head && !self->closing && wait_until(self, idle_until))
        continue;
    size_t count = 0;
    const size_t most = self->options.max_batch;
    for (size_t bytes = 0; count < most && bytes < MAX_BATCH_BYTES && self->waiting.head;) {
        batch[count] = g_queue_pop_head(&self->waiting);
        bytes += batch[count++]->size;
    }
    return count;
}

static void settle_batch(struct publisher *self, struct message **batch, size_t count,
                         fv_status status)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    bool suspect = false;
    for (size_t i = count; i-- > 0;) {
        if (batch[i]->state == MESSAGE_POSTPONED) {
            batch[i]->state = MESSAGE_WAITING;
            g_queue_push_tail(&self->waiting, batch[i]);
            continue;
        }
        if (batch[i]->state != MESSAGE_WAITING) {
            release(self, batch[i]);
            continue;
        }
        g_queue_push_head(&self->waiting, batch[i]);
        suspect = status == FV_BAD_DATA;
    }
    /* One that the server hangs up on must not block all those behind it. */
    if (suspect && ++((struct message *)self->waiting.head->data)->suspicions == MAX_SUSPICIONS)
        release(self, g_queue_pop_head(&self->waiting));
    if (status == FV_OK)
        self->moved_at = clock_now();
    g_cond_broadcast(&self->changed);
}

static fv_status find_server(struct publisher *self)
{
    fv_status status = FV_TIMEOUT;
    for (const char *const *address = self->options.addresses; *address && status == FV_TIMEOUT;)
        status = address_find_host(*address++, has_run_out, self);
    return status;
}

/* One connection, from its opening to whatever ends it. */
static fv_status serve(struct publisher *self, const struct patience *patience, void **connection)
{
    const struct transport *transport = self->options.transport;
    self->deadline = clock_now() + self->options.timeout;
    FV_TRY(find_server(self));
    FV_TRY(transport->connect(self->options.settings, patience, connection));
    /* Now, and not after the first batch, so that an ending waits for that batch too. */
    g_mutex_lock(&self->lock);
    self->down = false;
    g_mutex_unlock(&self->lock);
    while (!self->closing) {
        struct message *batch[MAX_BATCH];
        const size_t count = take_batch(self, batch);
        self->deadline = clock_now() + self->options.timeout;
        const fv_status status = transport->send(*connection, batch, count);
        settle_batch(self, batch, count, status);
        FV_TRY(status);
        self->backoff = (struct backoff){0};
        self->failures = 0;
        if (self->told) {
            fv_node_log(self->node, FV_LOG_INFO, "%s is back", self->options.addresses[0]);
            fv_node_report_outage(self->node, NULL);
        }
        g_clear_pointer(&self->told, g_free);
    }
    return FV_END;
}

static void tell_failure(struct publisher *self, fv_status status)
{
    const char *reason = status == FV_END ? "it does not answer" : fv_error_message();
    if (self->closing || g_strcmp0(reason, self->told) == 0)
        return;
    g_free(self->told);
    self->told = g_strdup(reason);
    g_autofree char *outage =
        g_strdup_printf("can't send to %s: %s", self->options.addresses[0], self->told);
    fv_node_report_outage(self->node, outage);
    fv_node_log(self->node, FV_LOG_WARNING, "%s; trying again%s", outage,
                status == FV_INVALID ? ", but seldom, so as not to lock the account" : "");
}

static void *run(void *data)
{
    struct publisher *self = data;
    const struct patience patience = {has_run_out, self};
    while (!self->closing) {
        const double began = clock_now();
        void *connection = NULL;
        const fv_status status = serve(self, &patience, &connection);
        tell_failure(self, status);
        const struct transport *transport = self->options.transport;
        const double next = transport->retry_delay && connection
                                ? clock_now() + transport->retry_delay(connection, ++self->failures)
                                : began + backoff_next(&self->backoff, status == FV_INVALID);
        if (connection)
            transport->disconnect(connection);

        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
        self->down = true;
        g_cond_broadcast(&self->changed);
        while (!self->closing && wait_until(self, next))
            continue;
    }
    return NULL;
}

fv_status publisher_new(fv_node *node, const struct publisher_options *options,
                        struct publisher **made)
{
    struct publisher *self = *made = g_new(struct publisher, 1);
    *self = (struct publisher){.node = node, .options = *options};
    self->options.max_bytes = options->max_bytes ? options->max_bytes : MAX_BYTES;
    self->options.max_batch = options->max_batch ? options->max_batch : MAX_BATCH;
    self->options.timeout = options->timeout > 0 ? options->timeout : answer_timeout;
    g_autoptr(GError) error = NULL;
    self->thread = g_thread_try_new("fovea-publish", run, self, &error);
    return error ? fv_fail(FV_FAILED, "%s", error->message) : FV_OK;
}

/* Under the lock. False if there is no use in waiting any longer. */
static bool wait_for_server(struct publisher *self)
{
    const double now = clock_now();
    if (self->down || fv_node_stopping(self->node) || now > self->moved_at + longest_stall)
        return false;
    wait_until(self, now + stop_poll_interval);
    return true;
}

/* Counts and alerts are worth more than a frame's boxes. */
static struct message *take_least_valuable(GQueue *waiting)
{
    guint place = 0;
    for (const GList *link = waiting->head; link; link = link->next, place++) {
        if (!((const struct message *)link->data)->has_events)
            return g_queue_pop_nth(waiting, place);
    }
    return g_queue_pop_head(waiting);
}

void publisher_post(struct publisher *self, struct message message, bool may_wait)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (self->count++ == 0)
        self->moved_at = clock_now();
    self->bytes += message.size;
    message.number = ++self->posted;
    g_queue_push_tail(&self->waiting, g_memdup2(&message, sizeof message));
    if (!self->down)
        g_cond_broadcast(&self->changed);

    while (may_wait && is_full(self) && wait_for_server(self))
        continue;
    while (is_full(self) && self->waiting.length > 1)
        release(self, take_least_valuable(&self->waiting));
}

static void close_down(struct publisher *self, GPtrArray *unsent)
{
    g_mutex_lock(&self->lock);
    self->closing = true;
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);
    if (self->thread)
        g_thread_join(g_steal_pointer(&self->thread));
    for (struct message *message; (message = g_queue_pop_head(&self->waiting));) {
        if (unsent && message->has_events)
            g_ptr_array_add(unsent, g_strndup(message->data, message->size));
        release(self, message);
    }
}

fv_status publisher_finish(struct publisher *self, GPtrArray *unsent)
{
    g_mutex_lock(&self->lock);
    while (self->count > 0 && wait_for_server(self))
        continue;
    const double last_chance = clock_now() + grace_at_stop;
    while (self->count > 0 && !self->down && wait_until(self, last_chance))
        continue;
    g_mutex_unlock(&self->lock);
    close_down(self, unsent);
    const char *nouns = self->options.nouns;
    if (self->kept)
        fv_node_log(self->node, FV_LOG_INFO,
                    "%" G_GINT64_FORMAT " %s wait on the disk for its next start", self->kept,
                    nouns);
    const int64_t missing = self->dropped + (fv_node_is_live(self->node) ? 0 : self->kept);
    if (missing == 0)
        return FV_OK;
    fv_fail(FV_FAILED, "%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " %s did not reach %s", missing,
            self->posted, nouns, self->options.addresses[0]);
    if (!fv_node_is_live(self->node))
        return FV_FAILED;
    fv_node_log(self->node, FV_LOG_WARNING, "%s", fv_error_message());
    return FV_OK;
}

void publisher_free(struct publisher *self)
{
    if (!self)
        return;
    close_down(self, NULL);
    fv_node_report_outage(self->node, NULL);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->changed);
    g_free(self->told);
    g_free(self);
}
