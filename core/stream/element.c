#include "stream/element.h"

#include "data/meta.h"
#include "stream/step_call.h"

#include <math.h>

/* What a buffer carries, and what a parallel step's threads work on. */
struct item {
    fv_packet *packet;
    fv_frame_in_flight *in_flight;
    bool processed;
};

G_DECLARE_FINAL_TYPE(FvElement, fv_step_element, FV, ELEMENT, GstElement)

struct _FvElement { // NOLINT(bugprone-reserved-identifier): the name that GObject's macros expect
    GstElement parent;
    fv_stream *stream;
    fv_node *node;
    GPtrArray *inputs, *outputs;
    bool abandoning;     /* outputs stay a gapless run of frames: after one is abandoned, all are */
    GPtrArray *stranded; /* the events of the packets that were abandoned here */

    /* A join's. Every input gives every frame in order, so the heads of the queues always match. */
    GMutex joining;
    GQueue *arrived;
    guint inputs_ended;

    /* A parallel step's. */
    GThreadPool *threads;
    GMutex ordering;
    GCond processed;
    GQueue in_order;
    bool forwarding;
};

G_DEFINE_TYPE(FvElement, fv_step_element, GST_TYPE_ELEMENT)

static GQuark item_key(void)
{
    return g_quark_from_static_string("fovea-item");
}

static struct item *item_new(fv_packet *packet, fv_frame_in_flight *in_flight)
{
    struct item *item = g_new(struct item, 1);
    *item = (struct item){.packet = packet, .in_flight = in_flight};
    return item;
}

static void item_free(void *data)
{
    struct item *item = data;
    fv_packet_free(item->packet);
    fv_in_flight_unref(item->in_flight);
    g_free(item);
}

static void push(GstPad *pad, struct item *item)
{
    GstBuffer *buffer = gst_buffer_new();
    gst_mini_object_set_qdata(GST_MINI_OBJECT(buffer), item_key(), item, item_free);
    /* Failures travel in packets, so the flow is never anything but OK. */
    gst_pad_push(pad, buffer);
}

/* A count or an alert that was on its way when the stream ended goes on with the last packet. */
static void move_events(GPtrArray *to, GPtrArray *from)
{
    for (guint i = 0, at = 0; i < from->len; i++) {
        if (!g_ptr_array_find(to, from->pdata[i], NULL))
            g_ptr_array_insert(to, (gint)at++, (void *)fv_meta_ref(from->pdata[i]));
    }
    g_ptr_array_set_size(from, 0);
}

static void forward(FvElement *self, struct item *item)
{
    fv_packet *packet = item->packet;
    if (packet->frame.last) {
        move_events(packet->events, self->stranded);
    } else if ((self->abandoning = packet->abandoned |= self->abandoning)) {
        g_ptr_array_extend_and_steal(self->stranded, packet->events);
        packet->events = fv_meta_list_new();
    }
    if (self->outputs->len == 0) {
        fv_in_flight_record_outcome(item->in_flight, item->packet);
        item_free(item);
        return;
    }
    for (guint i = 1; i < self->outputs->len; i++)
        push(self->outputs->pdata[i],
             item_new(fv_packet_copy(item->packet), fv_in_flight_ref(item->in_flight)));
    push(self->outputs->pdata[0], item);
}

static bool is_next(const FvElement *self, const struct item *item)
{
    const GList *link = self->in_order.head;
    while (((const struct item *)link->data)->processed)
        link = link->next;
    return link->data == item;
}

/* The threads take packets in order, so those before this one are all being worked on. */
static void wait_for_turn(FvElement *self, const struct item *item)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->ordering);
    while (!is_next(self, item))
        g_cond_wait(&self->processed, &self->ordering);
}

/* Whichever thread finishes the oldest packet sends on all that are ready. */
static void process_in_parallel(void *data, void *element)
{
    FvElement *self = element;
    struct item *item = data;
    if (self->node->step->follows_video && !isnan(item->packet->frame.time))
        wait_for_turn(self, item);
    fv_stream_process(self->stream, self->node, item->packet, item->in_flight);

    g_mutex_lock(&self->ordering);
    item->processed = true;
    g_cond_broadcast(&self->processed);
    while (!self->forwarding && (item = g_queue_peek_head(&self->in_order)) && item->processed) {
        g_queue_pop_head(&self->in_order);
        self->forwarding = true;
        g_mutex_unlock(&self->ordering);
        forward(self, item);
        g_mutex_lock(&self->ordering);
        self->forwarding = false;
    }
    g_mutex_unlock(&self->ordering);
}

/* A packet that only keeps the clock running is not worth starting a thread for. */
static bool needs_thread(FvElement *self, const fv_packet *packet)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->ordering);
    return packet->frame.index >= 0 || self->in_order.head || self->forwarding;
}

static void process(FvElement *self, struct item *item)
{
    if (!self->threads || !needs_thread(self, item->packet)) {
        if (item->packet->frame.last)
            move_events(item->packet->events, self->stranded);
        fv_stream_process(self->stream, self->node, item->packet, item->in_flight);
        forward(self, item);
        return;
    }
    g_mutex_lock(&self->ordering);
    item->processed = false;
    g_queue_push_tail(&self->in_order, item);
    g_mutex_unlock(&self->ordering);
    g_thread_pool_push(self->threads, item, NULL);
}

static void join(FvElement *self, GstPad *pad, struct item *item)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->joining);
    guint input = 0;
    g_ptr_array_find(self->inputs, pad, &input);
    g_queue_push_tail(&self->arrived[input], item);
    for (guint i = 0; i < self->inputs->len; i++) {
        if (g_queue_is_empty(&self->arrived[i]))
            return;
    }
    struct item *first = g_queue_pop_head(&self->arrived[0]);
    for (guint i = 1; i < self->inputs->len; i++) {
        struct item *other = g_queue_pop_head(&self->arrived[i]);
        fv_packet_merge(first->packet, other->packet);
        item_free(other);
    }
    process(self, first);
}

static GstFlowReturn on_buffer(GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    FvElement *self = FV_ELEMENT(parent);
    struct item *item = gst_mini_object_steal_qdata(GST_MINI_OBJECT(buffer), item_key());
    gst_buffer_unref(buffer);
    if (self->inputs->len > 1)
        join(self, pad, item);
    else
        process(self, item);
    return GST_FLOW_OK;
}

static void push_event(FvElement *self, GstEvent *event)
{
    for (guint i = 0; i < self->outputs->len; i++)
        gst_pad_push_event(self->outputs->pdata[i], gst_event_ref(event));
    gst_event_unref(event);
}

void fv_element_end(GstElement *element)
{
    FvElement *self = FV_ELEMENT(element);
    if (self->threads)
        g_thread_pool_free(g_steal_pointer(&self->threads), FALSE, TRUE);
    fv_stream_end_step(self->stream, self->node);
    push_event(self, gst_event_new_eos());
}

static gboolean on_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    FvElement *self = FV_ELEMENT(parent);
    const bool is_end = GST_EVENT_TYPE(event) == GST_EVENT_EOS;
    if (!is_end && pad == self->inputs->pdata[0])
        push_event(self, gst_event_ref(event));
    gst_event_unref(event);
    if (is_end && g_atomic_int_add(&self->inputs_ended, 1) + 1 == (gint)self->inputs->len)
        fv_element_end(GST_ELEMENT(self));
    return TRUE;
}

void fv_element_begin(GstElement *element)
{
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    push_event(FV_ELEMENT(element), gst_event_new_stream_start("fovea"));
    push_event(FV_ELEMENT(element), gst_event_new_segment(&segment));
}

void fv_element_send(GstElement *element, fv_packet *packet, fv_frame_in_flight *in_flight)
{
    forward(FV_ELEMENT(element), item_new(packet, in_flight));
}

static GstPad *add_pad(FvElement *self, GPtrArray *pads, GstPadDirection direction)
{
    GstPad *pad = gst_pad_new(NULL, direction);
    if (direction == GST_PAD_SINK) {
        gst_pad_set_chain_function(pad, on_buffer);
        gst_pad_set_event_function(pad, on_event);
    }
    gst_element_add_pad(GST_ELEMENT(self), pad);
    g_ptr_array_add(pads, pad);
    return pad;
}

GstPad *fv_element_input(GstElement *element, size_t index)
{
    return FV_ELEMENT(element)->inputs->pdata[index];
}

GstPad *fv_element_add_output(GstElement *element)
{
    FvElement *self = FV_ELEMENT(element);
    return add_pad(self, self->outputs, GST_PAD_SRC);
}

GstElement *fv_element_new(fv_stream *stream, fv_node *node)
{
    FvElement *self = g_object_new(fv_step_element_get_type(), NULL);
    const size_t input_count = node->step->input_count;
    self->stream = stream;
    self->node = node;
    self->arrived = g_new0(GQueue, input_count);
    for (size_t i = 0; i < input_count; i++)
        add_pad(self, self->inputs, GST_PAD_SINK);
    /* One more than the cores, so that a model worker that comes free finds a request waiting, and
     * one for the thread that is sending packets on. */
    if ((node->step->plugin->flags & FV_PARALLEL) && !node->serial && input_count > 0)
        self->threads =
            g_thread_pool_new(process_in_parallel, self, fv_thread_count() + 2, FALSE, NULL);
    return GST_ELEMENT(self);
}

static void finalize(GObject *object)
{
    FvElement *self = FV_ELEMENT(object);
    if (self->threads)
        g_thread_pool_free(self->threads, FALSE, TRUE);
    g_ptr_array_unref(self->inputs);
    g_ptr_array_unref(self->outputs);
    g_ptr_array_unref(self->stranded);
    g_free(self->arrived);
    g_mutex_clear(&self->joining);
    g_mutex_clear(&self->ordering);
    g_cond_clear(&self->processed);
    G_OBJECT_CLASS(fv_step_element_parent_class)->finalize(object);
}

static void fv_step_element_init(FvElement *self)
{
    self->inputs = g_ptr_array_new();
    self->outputs = g_ptr_array_new();
    self->stranded = fv_meta_list_new();
}

static void fv_step_element_class_init(FvElementClass *class)
{
    G_OBJECT_CLASS(class)->finalize = finalize;
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(class), "Fovea step", "Filter",
                                          "Runs one plugin on packets", "Fovea");
}
