#include <fovea/plugin.h>

#include "common/cleanup.h"
#include "common/path.h"
#include "sink/mp4.h"
#include "sink/retention.h"

#include <math.h>

enum {
    MAX_RECENT_BYTES = 64 << 20,
    SECONDS_BETWEEN_KEY_FRAMES = 1, /* a clip begins at one */
};

struct write_clips {
    const char *path;
    fv_texts events;
    double before, after, max_length, max_age, max_megabytes;
    int32_t quality, preset;

    /* Every frame is encoded, since that is what makes the last seconds small enough to keep. */
    struct encoder encoder;
    GQueue recent; /* AVPacket, from a key frame on */
    int64_t recent_bytes;
    int64_t index; /* of the latest frame */
    struct retention *retention;

    struct locked_file output;
    struct mp4 *clip; /* NULL between clips */
    char *clip_event;
    int64_t clip_start, clip_end; /* in the encoder's ticks */
    double clip_end_utc;          /* for when no more frames come */
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct write_clips, path, .required = true,
                   .help = "An .mp4 file for each clip, such as \"clips/{event}-{utc}.mp4\""),
    FV_TEXTS(struct write_clips, events, .needs = FV_EVENTS,
             .help = "The types, names or steps of the events to film; it has to be given"),
    FV_DURATION(struct write_clips, before, .initial = 5, .min = 0, .max = 600,
                .help = "How long before its event a clip begins"),
    FV_DURATION(struct write_clips, after, .initial = 5, .min = 0, .max = 3600,
                .help = "How long it goes on after the last event in it"),
    FV_DURATION(struct write_clips, max_length, .initial = 300, .min = 1, .max = 86400,
                .help = "A longer clip goes on in a new file"),
    ENCODER_PROPERTIES(struct write_clips),
    RETENTION_PROPERTIES(struct write_clips),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct write_clips *self = state;
    if (fv_node_has(node, "when"))
        return fv_node_reject(node, "when",
                              "`when` would hide the frames around the event; write `events`");
    if (self->events.count == 0)
        return fv_node_reject(node, NULL, "say which events to film, as in `events: [alert]`");
    if (!PATH_ENDS_IN(self->path, "mp4", "m4v"))
        return fv_node_reject(node, "path", "clips are MP4, so the path must end in .mp4");
    if (self->max_length <= self->before)
        return fv_node_reject(node, "before", "it must be less than `max_length`, %g seconds",
                              self->max_length);
    return retention_check_path(node, self->path);
}

static fv_status start(fv_node *node, void *state)
{
    struct write_clips *self = state;
    self->encoder.options = (struct encoder_options){.gpu = fv_node_queue(node),
                                                     .quality = self->quality,
                                                     .preset = self->preset,
                                                     .key_interval = SECONDS_BETWEEN_KEY_FRAMES,
                                                     .immediate = true};
    self->retention = retention_new(node, self->path, self->max_age, self->max_megabytes);
    return FV_OK;
}

static int64_t ticks(double seconds)
{
    return llround(seconds * TICKS_A_SECOND);
}

static bool is_key(const AVPacket *encoded)
{
    return encoded->flags & AV_PKT_FLAG_KEY;
}

static const fv_event *find_event(const struct write_clips *self, const fv_packet *packet)
{
    const fv_event *event;
    for (size_t i = 0; (event = fv_packet_event(packet, i)); i++) {
        for (size_t j = 0; j < self->events.count; j++) {
            const char *wanted = self->events.items[j];
            if (!g_strcmp0(wanted, event->type) || !g_strcmp0(wanted, event->name) ||
                !g_strcmp0(wanted, event->step))
                return event;
        }
    }
    return NULL;
}

/* Drops what lies before the last key frame that is old enough, and more if it is too large. */
static void remember(struct write_clips *self, AVPacket *encoded)
{
    g_queue_push_tail(&self->recent, encoded);
    self->recent_bytes += encoded->size;
    const int64_t start = encoded->pts - ticks(self->before);
    for (GList *link = self->recent.head->next; link; link = link->next) {
        const AVPacket *next = link->data;
        if (next->pts > start && self->recent_bytes <= MAX_RECENT_BYTES)
            break;
        while (is_key(next) && self->recent.head != link) {
            g_autoptr(AVPacket) oldest = g_queue_pop_head(&self->recent);
            self->recent_bytes -= oldest->size;
        }
    }
}

/* Core would name the packet's first event, and has no number for a packet without a frame. */
static fv_status open_clip(fv_node *node, struct write_clips *self, const fv_packet *packet)
{
    g_autoptr(GString) pattern = g_string_new(self->path);
    g_string_replace(pattern, "{event}", self->clip_event, 0);
    g_autoptr(fv_packet) numbered = fv_packet_copy(packet);
    fv_packet_set_index(numbered, self->index);
    g_autofree char *path = NULL;
    FV_TRY(fv_node_output_path(node, pattern->str, numbered, &path));
    FV_TRY(mp4_open(node, &self->output, path, &self->encoder, &self->clip));
    return retention_begin_file(self->retention, path);
}

static fv_status finish_clip(G_GNUC_UNUSED fv_node *node, void *state)
{
    struct write_clips *self = state;
    if (!self->clip)
        return FV_OK;
    const fv_status status = mp4_finish(self->clip);
    g_clear_pointer(&self->clip, mp4_free);
    return status == FV_OK ? retention_end_file(self->retention) : status;
}

static fv_status begin_clip(fv_node *node, struct write_clips *self, const fv_packet *packet,
                            const fv_event *event)
{
    g_free(self->clip_event);
    self->clip_event = g_strdelimit(g_strdup(event->name ? event->name : event->type), "/{", '_');
    if (*self->clip_event == '.')
        *self->clip_event = '_';
    FV_TRY(open_clip(node, self, packet));
    self->clip_start = ((const AVPacket *)self->recent.head->data)->pts;
    for (GList *link = self->recent.head; link; link = link->next)
        FV_TRY(mp4_write(self->clip, link->data));
    return FV_OK;
}

static fv_status add_frame(fv_node *node, struct write_clips *self, const fv_packet *packet)
{
    FV_TRY(encoder_send(&self->encoder, packet));
    self->index = fv_packet_frame(packet)->index;
    for (AVPacket *encoded; (encoded = encoder_receive(&self->encoder));) {
        remember(self, encoded);
        if (encoded->pts > self->clip_end)
            FV_TRY(finish_clip(node, self));
        if (!self->clip)
            continue;
        if (is_key(encoded) && encoded->pts - self->clip_start >= ticks(self->max_length)) {
            FV_TRY(finish_clip(node, self));
            FV_TRY(open_clip(node, self, packet));
            self->clip_start = encoded->pts;
        }
        FV_TRY(mp4_write(self->clip, encoded));
    }
    return FV_OK;
}

static void forget_frames(struct write_clips *self)
{
    g_queue_clear_full(&self->recent, encoded_free);
    self->recent_bytes = 0;
    encoder_clear(&self->encoder);
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct write_clips *self = state;
    const fv_frame *frame = fv_packet_frame(packet);
    const bool has_image = fv_packet_image(packet, NULL) != NULL;
    const bool ran_out = self->clip && !has_image && frame->utc > self->clip_end_utc;
    if (frame->discontinuity || ran_out) {
        FV_TRY(finish_clip(node, self));
        forget_frames(self);
    }
    retention_tidy(self->retention);
    if (has_image)
        FV_TRY(add_frame(node, self, packet));

    const fv_event *event = find_event(self, packet);
    fv_node_count_dropped(node, event && !self->recent.head && frame->index >= 0);
    if (!event || !self->recent.head)
        return FV_OK;
    self->clip_end = ticks(self->encoder.time + self->after);
    self->clip_end_utc = frame->utc + self->after;
    return self->clip ? FV_OK : begin_clip(node, self, packet, event);
}

static void stop(G_GNUC_UNUSED fv_node *node, void *state)
{
    struct write_clips *self = state;
    mp4_free(self->clip);
    forget_frames(self);
    retention_free(self->retention);
    g_free(self->clip_event);
}

/* It does not ask for an image, so that it also gets the events of a camera that is offline. */
FV_PLUGIN(.name = "write_clips", .help = "Save a video of the seconds before and after an event",
          .flags = ENCODER_FLAGS | FV_REPEATABLE, .state_size = sizeof(struct write_clips),
          .properties = FV_LIST(properties), .check = check, .start = start, .process = process,
          .drain = finish_clip, .stop = stop);
