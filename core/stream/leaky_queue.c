#include "stream/leaky_queue.h"

#include "data/meta.h"

enum {
    /* Enough to ride out a burst from the network, and little enough to add no felt delay. */
    MAX_FRAMES = 3,
    /* These only bound the memory of a stream that is stuck. */
    MAX_PACKETS = 16,
    MAX_CARRIED_EVENTS = 256,
    MAX_CARRIED_CODED = 512,
};

struct waiting {
    fv_packet *packet;
    fv_frame_in_flight *in_flight;
};

struct fv_leaky_queue {
    fv_stream *stream;
    GstElement *source;
    GThread *thread;

    GMutex lock;
    GCond changed;
    GQueue waiting;
    int32_t frames; /* among those */
    bool closed;
    GPtrArray *events, *coded; /* of dropped packets */
    bool discontinuity;
};

static struct waiting pop(fv_leaky_queue *self)
{
    g_autofree struct waiting *oldest = g_queue_pop_head(&self->waiting);
    self->frames -= oldest->in_flight->has_frame;
    return *oldest;
}

/* Takes `*list`, and keeps the newest. */
static void carry(GPtrArray *carried, GPtrArray **list, guint most)
{
    g_ptr_array_extend_and_steal(carried, *list);
    *list = fv_meta_list_new();
    if (carried->len > most)
        g_ptr_array_remove_range(carried, 0, carried->len - most);
}

static void hand_over(GPtrArray **carried, GPtrArray **list)
{
    if ((*carried)->len == 0)
        return;
    g_ptr_array_extend_and_steal(*carried, *list);
    *list = *carried;
    *carried = fv_meta_list_new();
}

static void drop_oldest(fv_leaky_queue *self)
{
    const struct waiting oldest = pop(self);
    self->discontinuity |= oldest.packet->frame.discontinuity;
    carry(self->events, &oldest.packet->events, MAX_CARRIED_EVENTS);
    if (oldest.packet->coded)
        carry(self->coded, &oldest.packet->coded, MAX_CARRIED_CODED);
    fv_packet_free(oldest.packet);
    fv_in_flight_unref(oldest.in_flight);
}

static struct waiting take(fv_leaky_queue *self, bool lagging)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (lagging && self->frames > 1)
        drop_oldest(self);
    const struct waiting next = pop(self);
    hand_over(&self->events, &next.packet->events);
    if (next.packet->coded)
        hand_over(&self->coded, &next.packet->coded);
    if (next.in_flight->has_frame) {
        next.packet->frame.discontinuity |= self->discontinuity;
        self->discontinuity = false;
    }
    return next;
}

static bool wait_for_packet(fv_leaky_queue *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (!self->waiting.head && !self->closed)
        g_cond_wait(&self->changed, &self->lock);
    return self->waiting.head != NULL;
}

/* The packet is chosen only once there is room, so that it has not grown stale by then. */
static void *run(void *data)
{
    fv_leaky_queue *self = data;
    while (wait_for_packet(self)) {
        const bool lagging = fv_in_flight_reserve(self->stream);
        const struct waiting next = take(self, lagging);
        fv_in_flight_dispatch(next.in_flight);
        fv_element_send(self->source, next.packet, next.in_flight);
    }
    return NULL;
}

fv_status fv_leaky_queue_new(fv_stream *stream, GstElement *source, fv_leaky_queue **leaky_queue)
{
    fv_leaky_queue *self = g_new(fv_leaky_queue, 1);
    *self = (fv_leaky_queue){.stream = stream,
                             .source = source,
                             .events = fv_meta_list_new(),
                             .coded = fv_meta_list_new()};
    g_autoptr(GError) error = NULL;
    if (!(self->thread = g_thread_try_new("fovea-live", run, self, &error))) {
        fv_leaky_queue_free(self);
        return fv_fail(FV_FAILED, "stream '%s': %s", stream->graph->name, error->message);
    }
    *leaky_queue = self;
    return FV_OK;
}

void fv_leaky_queue_push(fv_leaky_queue *self, fv_packet *packet, fv_frame_in_flight *in_flight)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    const struct waiting newest = {packet, in_flight};
    g_queue_push_tail(&self->waiting, g_memdup2(&newest, sizeof newest));
    self->frames += in_flight->has_frame;
    while (self->frames > MAX_FRAMES || self->waiting.length > MAX_PACKETS)
        drop_oldest(self);
    g_cond_signal(&self->changed);
}

void fv_leaky_queue_free(fv_leaky_queue *self)
{
    g_mutex_lock(&self->lock);
    self->closed = true;
    g_cond_signal(&self->changed);
    g_mutex_unlock(&self->lock);
    if (self->thread)
        g_thread_join(self->thread);
    g_ptr_array_unref(self->events);
    g_ptr_array_unref(self->coded);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->changed);
    g_free(self);
}
