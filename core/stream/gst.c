/* The step `gst`: a user's GStreamer elements, in a pipeline of their own between appsrc and
 * appsink. Which ends they leave open says whether they are a source, a filter or a sink. */
#include "data/image.h"
#include "stream/assembly.h"
#include "stream/gst_files.h"
#include "stream/gst_frames.h"

#include <gst/app/app.h>
#include <math.h>
#include <string.h>

#define POLL_INTERVAL (50 * GST_MSECOND)
#define TAIL "fovea-tail"
#define MARKER "fovea-frame-sent"

enum {
    PATIENCE_SECONDS = 10,
    QUEUED_FRAMES = 2,
};

enum geometry {
    GEOMETRY_NEW,
    GEOMETRY_SAME,
    GEOMETRY_SCALED,
};

struct gst {
    const char *launch;
    int32_t geometry;

    GstElement *pipeline;
    GstAppSrc *entrance; /* NULL for a source */
    GstAppSink *exit;    /* NULL for a sink */
    double rate, origin;
    GstClockTime sent_time, previous_time;
    bool fed;

    GMutex lock; /* guards what GStreamer's threads tell us */
    GCond changed;
    char *error;
    bool ended, closing;
    int frames_under_way; /* through the elements, or for a source, waiting at the exit */
};

static const fv_property properties[] = {
    FV_LAUNCH(struct gst, launch, .required = true,
              .help = "The elements, as gst-launch-1.0 takes them"),
    FV_CHOICE(struct gst, geometry, .choices = FV_CHOICES("new", "same", "scaled"),
              .help = "For a filter: its frames are a new source with no objects, or show the "
                      "same view at the same or at another size"),
};

static fv_status parse(const fv_node *node, const struct gst *self, GstElement **pipeline)
{
    FV_TRY(fv_gstreamer_start());
    /* Caps need an element after them, and one such as decodebin has no output until it runs. */
    const bool needs_tail =
        node->step->input_count == 0 ||
        g_regex_match_simple("(?<!\\\\)!\\s*[\\w-]+/[^!]*$", self->launch, G_REGEX_RAW, 0);
    g_autofree char *launch =
        g_strconcat(self->launch, needs_tail ? " ! identity name=" TAIL : "", NULL);
    g_autoptr(GError) error = NULL;
    GstElement *parsed = gst_parse_launch_full(launch, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    if (!parsed) {
        fv_fail(FV_INVALID, "GStreamer refuses the launch line: %s; try it with gst-launch-1.0",
                error ? error->message : "it is empty");
        return FV_INVALID;
    }
    if (GST_IS_PIPELINE(parsed)) {
        *pipeline = gst_object_ref_sink(parsed);
    } else {
        *pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
        gst_bin_add(GST_BIN(*pipeline), parsed);
    }
    return FV_OK;
}

static fv_status check(fv_node *node, const void *state)
{
    const struct gst *self = state;
    g_autoptr(GstElement) pipeline = NULL;
    if (parse(node, self, &pipeline) != FV_OK)
        return fv_node_reject(node, "launch", "%s", fv_error_message());
    g_autoptr(GstPad) in = gst_bin_find_unlinked_pad(GST_BIN(pipeline), GST_PAD_SINK);
    g_autoptr(GstPad) out = gst_bin_find_unlinked_pad(GST_BIN(pipeline), GST_PAD_SRC);
    const bool is_source = node->step->input_count == 0;
    if (is_source && !GST_OBJECT_FLAG_IS_SET(pipeline, GST_ELEMENT_FLAG_SOURCE) && in)
        return fv_node_reject(node, "launch",
                              "this step starts the stream; begin the line with a source element");
    if (!is_source && !in)
        return fv_node_reject(node, "launch",
                              "these elements take no frames; make them the stream's first step");
    if (!is_source && GST_OBJECT_FLAG_IS_SET(pipeline, GST_ELEMENT_FLAG_SINK))
        fv_node_set_sink(node);
    node->step->replaces_source = !is_source && out && self->geometry == GEOMETRY_NEW;
    return fv_gst_check_files(node, pipeline);
}

static GstBusSyncReply on_message(GstBus *bus G_GNUC_UNUSED, GstMessage *message, void *state)
{
    struct gst *self = state;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR && !self->error) {
        g_autoptr(GError) error = NULL;
        g_autofree char *detail = NULL;
        gst_message_parse_error(message, &error, &detail);
        /* The detail's first line is a place in GStreamer's source. */
        const char *cause = detail && strchr(detail, '\n') ? strchr(detail, '\n') + 1 : "";
        self->error = g_strdup_printf("%s: %s %s", GST_MESSAGE_SRC_NAME(message), error->message,
                                      strstr(cause, "not-negotiated")
                                          ? "The elements agree on no format; put "
                                            "videoconvert or videoscale between them"
                                          : cause);
    }
    self->ended |= GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS;
    g_cond_broadcast(&self->changed);
    gst_message_unref(message);
    return GST_BUS_DROP;
}

static GstPadProbeReturn on_event(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *info, void *state)
{
    struct gst *self = state;
    if (!gst_event_has_name(GST_PAD_PROBE_INFO_EVENT(info), MARKER))
        return GST_PAD_PROBE_OK;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->frames_under_way--;
    g_cond_broadcast(&self->changed);
    return GST_PAD_PROBE_DROP;
}

/* Holds a source back. appsink's own `max-buffers` would wait with the sink's preroll lock held,
 * which a change of state needs too: a source that filled it before PLAYING was reached hung. */
static GstPadProbeReturn wait_for_room(GstPad *pad G_GNUC_UNUSED,
                                       GstPadProbeInfo *info G_GNUC_UNUSED, void *state)
{
    struct gst *self = state;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (self->frames_under_way >= QUEUED_FRAMES && !self->closing && !self->error)
        g_cond_wait(&self->changed, &self->lock);
    /* Frames from elements that carry on must not hide another's error. */
    if (self->closing || self->error)
        return GST_PAD_PROBE_DROP;
    self->frames_under_way++;
    return GST_PAD_PROBE_OK;
}

static void make_room(struct gst *self, int frames)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    self->frames_under_way = MAX(self->frames_under_way - frames, 0);
    g_cond_broadcast(&self->changed);
}

/* Adds one of our ends and links it to the elements' open pad. Gives the appsrc or appsink. */
static fv_status attach(struct gst *self, const char *launch, GstPad *open, GstElement **end)
{
    g_autoptr(GError) error = NULL;
    GstElement *bin = gst_parse_bin_from_description_full(launch, TRUE, NULL,
                                                          GST_PARSE_FLAG_FATAL_ERRORS, &error);
    if (!bin)
        return fv_fail(FV_FAILED, "%s; install GStreamer's base plugins", error->message);
    gst_bin_add(GST_BIN(self->pipeline), bin);
    *end = gst_bin_get_by_name(GST_BIN(bin), "end");
    const gboolean linked = GST_PAD_IS_SINK(open)
                                ? gst_pad_link_maybe_ghosting(bin->srcpads->data, open)
                                : gst_pad_link_maybe_ghosting(open, bin->sinkpads->data);
    return linked ? FV_OK
                  : fv_fail(FV_FAILED, "the elements must %s",
                            GST_PAD_IS_SINK(open) ? "take raw video"
                                                  : "give raw video, or end in a sink");
}

static fv_status attach_ends(const fv_node *node, struct gst *self)
{
    g_autoptr(GstPad) in = gst_bin_find_unlinked_pad(GST_BIN(self->pipeline), GST_PAD_SINK);
    g_autoptr(GstPad) out = gst_bin_find_unlinked_pad(GST_BIN(self->pipeline), GST_PAD_SRC);
    const bool is_source = node->step->input_count == 0;
    if (is_source) {
        g_autoptr(GstElement) tail = gst_bin_get_by_name(GST_BIN(self->pipeline), TAIL);
        gst_object_replace((GstObject **)&out, tail->srcpads->data);
    }
    if (out)
        FV_TRY(attach(self,
                      "videoconvert ! " FV_GST_CAPS " ! appsink name=end sync=false async=false "
                      "enable-last-sample=false wait-on-eos=false",
                      out, (GstElement **)&self->exit));
    if (is_source) {
        gst_pad_add_probe(GST_ELEMENT(self->exit)->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER,
                          wait_for_room, self, NULL);
        return FV_OK;
    }
    FV_TRY(attach(self, "appsrc name=end format=time ! videoconvert", in,
                  (GstElement **)&self->entrance));
    /* A marker follows each frame. At a filter's exit it says that the frame is through; for a
     * sink it goes only as far as the entrance, and says that the frame was taken. */
    GstPad *pad = self->exit ? GST_ELEMENT(self->exit)->sinkpads->data
                             : GST_ELEMENT(self->entrance)->srcpads->data;
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, on_event, self, NULL);
    return FV_OK;
}

static fv_status elements_status(struct gst *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->error ? fv_fail(FV_FAILED, "%s", self->error) : FV_OK;
}

static fv_status start(fv_node *node, void *state)
{
    struct gst *self = state;
    FV_TRY(parse(node, self, &self->pipeline));
    FV_TRY(fv_gst_keep_files(node, self->pipeline));
    g_autoptr(GstBus) bus = gst_element_get_bus(self->pipeline);
    gst_bus_set_sync_handler(bus, on_message, self, NULL);
    FV_TRY(attach_ends(node, self));
    const GstStateChangeReturn paused = gst_element_set_state(self->pipeline, GST_STATE_PAUSED);
    if (paused == GST_STATE_CHANGE_NO_PREROLL && !self->entrance)
        fv_node_set_live(node);
    if (paused != GST_STATE_CHANGE_FAILURE &&
        gst_element_set_state(self->pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
        return FV_OK;
    FV_TRY(elements_status(self));
    return fv_fail(FV_FAILED, "the elements would not start");
}

static double seconds_of(GstClockTime time, double unknown)
{
    return GST_CLOCK_TIME_IS_VALID(time) ? (double)time / GST_SECOND : unknown;
}

static fv_status read_frame(fv_node *node, struct gst *self, fv_packet *packet)
{
    g_autoptr(GstSample) sample = NULL;
    const int64_t heartbeat = fv_deadline(node->live ? 1 : FV_FOREVER);
    /* Live elements work on threads of their own, at the pace of their input. */
    if (node->live)
        node->worked = 0;
    while (!(sample = gst_app_sink_try_pull_sample(self->exit, POLL_INTERVAL))) {
        make_room(self, QUEUED_FRAMES); /* a flush may have emptied it */
        /* In this order, since a source that fails sends its error and then the end. */
        const bool ended = gst_app_sink_is_eos(self->exit);
        FV_TRY(elements_status(self));
        if (ended || fv_node_stopping(node))
            return FV_END;
        if (g_get_monotonic_time() > heartbeat)
            return FV_SKIP;
    }
    make_room(self, 1);
    const GstBuffer *buffer = gst_sample_get_buffer(sample);
    const GstClockTime time =
        gst_segment_to_running_time(gst_sample_get_segment(sample), GST_FORMAT_TIME, buffer->pts);
    fv_packet_set_time(packet, seconds_of(time, NAN), seconds_of(buffer->duration, 0));
    fv_image *image;
    FV_TRY(fv_image_from_sample(sample, &image));
    fv_packet_set_source_image(packet, image);
    return FV_OK;
}

/* Sends the frame and waits for its marker. Only a filter is given a limited time. */
static fv_status send_frame(fv_node *node, struct gst *self, const fv_packet *packet)
{
    const fv_frame *frame = fv_packet_frame(packet);
    if (!self->fed) {
        self->rate = frame->duration > 0 ? round(1000 / frame->duration) / 1000 : 0;
        self->origin = isfinite(frame->time) ? frame->time : 0;
        self->sent_time = GST_CLOCK_TIME_NONE;
    }
    self->fed = true;
    g_autoptr(GstSample) sample = NULL;
    FV_TRY(fv_sample_from_packet(packet, self->rate, self->origin, &sample));
    self->previous_time = self->sent_time;
    self->sent_time = gst_sample_get_buffer(sample)->pts;
    g_mutex_lock(&self->lock);
    self->frames_under_way++;
    g_mutex_unlock(&self->lock);
    gst_app_src_push_sample(self->entrance, sample);
    gst_element_send_event(
        GST_ELEMENT(self->entrance),
        gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty(MARKER)));

    const int64_t deadline = fv_deadline(self->exit ? PATIENCE_SECONDS : FV_FOREVER);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (self->frames_under_way > (self->exit ? 0 : QUEUED_FRAMES) && !self->error) {
        if (self->ended || fv_node_stopping(node))
            return FV_END;
        if (!fv_wait_until(&self->changed, &self->lock, deadline))
            return fv_fail(FV_FAILED,
                           "the elements held a frame back for %d seconds; a filter must answer "
                           "each frame before the next, as encoders and decoders do not",
                           PATIENCE_SECONDS);
    }
    return self->error ? fv_fail(FV_FAILED, "%s", self->error) : FV_OK;
}

static fv_status adopt(const struct gst *self, fv_image *given, fv_packet *packet)
{
    g_autoptr(fv_image) image = given;
    if (self->geometry == GEOMETRY_NEW) {
        fv_packet_forget_results(packet);
        fv_packet_set_source_image(packet, g_steal_pointer(&image));
        return FV_OK;
    }
    const fv_image_info *before = fv_image_describe(fv_packet_image(packet, NULL));
    const fv_image_info *after = fv_image_describe(image);
    if (self->geometry == GEOMETRY_SAME &&
        (after->width != before->width || after->height != before->height))
        return fv_fail(FV_FAILED, "the elements turned %dx%d into %dx%d; use 'geometry: scaled'",
                       before->width, before->height, after->width, after->height);
    const fv_transform back = fv_transform_between((fv_rect){0, 0, after->width, after->height},
                                                   (fv_rect){0, 0, before->width, before->height});
    fv_packet_set_image(packet, g_steal_pointer(&image), &back);
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct gst *self = state;
    if (!self->entrance)
        return read_frame(node, self, packet);
    FV_TRY(send_frame(node, self, packet));
    if (!self->exit)
        return FV_OK;

    /* One packet in, one out: of several frames the last counts, and none is a skip. */
    g_autoptr(GstSample) last = NULL;
    for (GstSample *next; (next = gst_app_sink_try_pull_sample(self->exit, 0)); last = next)
        g_clear_pointer(&last, gst_sample_unref);
    if (!last)
        return FV_SKIP;
    const GstClockTime time = gst_sample_get_buffer(last)->pts;
    if (time < self->sent_time && time <= self->previous_time &&
        GST_CLOCK_TIME_IS_VALID(self->previous_time))
        return fv_fail(FV_FAILED, "the elements gave an earlier frame; a filter must answer each "
                                  "frame before the next, as videorate does with drop-only=true");
    fv_image *image;
    FV_TRY(fv_image_from_sample(last, &image));
    return adopt(self, image, packet);
}

/* Lets a muxer finish its file. */
static fv_status drain(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct gst *self = state;
    if (!self->fed || self->exit)
        return FV_OK;
    gst_app_src_end_of_stream(self->entrance);
    const int64_t deadline = fv_deadline(PATIENCE_SECONDS);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (!self->ended && !self->error) {
        if (!fv_wait_until(&self->changed, &self->lock, deadline))
            return fv_fail(FV_FAILED, "the elements did not finish in %d seconds",
                           PATIENCE_SECONDS);
    }
    return self->error ? fv_fail(FV_FAILED, "%s", self->error) : FV_OK;
}

static void interrupt(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct gst *self = state;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    g_cond_broadcast(&self->changed);
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    struct gst *self = state;
    g_mutex_lock(&self->lock);
    self->closing = true;
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);
    if (self->pipeline)
        gst_element_set_state(self->pipeline, GST_STATE_NULL);
    gst_clear_object(&self->entrance);
    gst_clear_object(&self->exit);
    gst_clear_object(&self->pipeline);
    g_free(self->error);
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->changed);
}

FV_PLUGIN(.name = "gst", .help = "Use GStreamer elements as a source, a filter or a sink",
          .needs = FV_IMAGE, .flags = FV_ANY_PLACE | FV_SEES_SKIPPED | FV_OWN_THREAD,
          .state_size = sizeof(struct gst), .properties = FV_LIST(properties), .check = check,
          .start = start, .process = process, .drain = drain, .interrupt = interrupt, .stop = stop);
