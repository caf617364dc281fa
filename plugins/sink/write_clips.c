#include <fovea/plugin.h>

#include "common/cleanup.h"
#include "common/path.h"
#include "sink/clips.h"
#include "sink/retention.h"

struct write_clips {
    const char *path;
    fv_texts events;
    double before, after, max_length, max_age, max_megabytes;
    int32_t quality, preset;
    bool copy;

    fv_node *node;
    struct clips *clips;
    struct retention *retention;
    int64_t index;    /* of the latest frame */
    char *clip_event; /* that began the latest clip */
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
    COPY_PROPERTY(struct write_clips),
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
    FV_TRY(copier_check(node, self->copy, false));
    return retention_check_path(node, self->path);
}

/* Core would name the packet's first event, and has no number for a packet without a frame. */
static fv_status name_file(void *state, const fv_packet *packet, char **path)
{
    const struct write_clips *self = state;
    g_autoptr(GString) pattern = g_string_new(self->path);
    g_string_replace(pattern, "{event}", self->clip_event, 0);
    g_autoptr(fv_packet) numbered = fv_packet_copy(packet);
    fv_packet_set_index(numbered, self->index);
    return fv_node_output_path(self->node, pattern->str, numbered, path);
}

static fv_status began(void *state, const char *path)
{
    return retention_begin_file(((struct write_clips *)state)->retention, path);
}

static fv_status finished(void *state, const char *path G_GNUC_UNUSED)
{
    return retention_end_file(((struct write_clips *)state)->retention);
}

static fv_status start(fv_node *node, void *state)
{
    struct write_clips *self = state;
    self->node = node;
    self->clips = clips_new(node, &(struct clip_options){.before = self->before,
                                                         .after = self->after,
                                                         .max_length = self->max_length,
                                                         .quality = self->quality,
                                                         .preset = self->preset,
                                                         .copy = self->copy,
                                                         .name_file = name_file,
                                                         .began = began,
                                                         .finished = finished,
                                                         .user = self});
    self->retention = retention_new(node, self->path, self->max_age, self->max_megabytes);
    return FV_OK;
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

static void name_clip(struct write_clips *self, const fv_event *event)
{
    g_free(self->clip_event);
    self->clip_event = g_strdelimit(g_strdup(event->name ? event->name : event->type), "/{", '_');
    if (*self->clip_event == '.')
        *self->clip_event = '_';
}

static fv_status process(G_GNUC_UNUSED fv_node *node, void *state, fv_packet *packet)
{
    struct write_clips *self = state;
    if (fv_packet_image(packet, NULL))
        self->index = fv_packet_frame(packet)->index;
    FV_TRY(clips_add(self->clips, packet));
    const fv_event *event = find_event(self, packet);
    if (!event)
        return FV_OK;
    if (!clips_are_filming(self->clips))
        name_clip(self, event);
    return clips_trigger(self->clips, packet, NULL, NULL);
}

static fv_status drain(G_GNUC_UNUSED fv_node *node, void *state)
{
    return clips_finish(((struct write_clips *)state)->clips);
}

static void stop(G_GNUC_UNUSED fv_node *node, void *state)
{
    struct write_clips *self = state;
    clips_free(self->clips);
    retention_free(self->retention);
    g_free(self->clip_event);
}

/* It does not ask for an image, so that it also gets the events of a camera that is offline. */
FV_PLUGIN(.name = "write_clips", .help = "Save a video of the seconds before and after an event",
          .flags = ENCODER_FLAGS | FV_REPEATABLE, .state_size = sizeof(struct write_clips),
          .properties = FV_LIST(properties), .check = check, .start = start, .process = process,
          .drain = drain, .stop = stop);
