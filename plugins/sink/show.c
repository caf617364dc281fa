#include <fovea/plugin.h>

#include "common/clock.h"
#include "sink/module.h"
#include "sink/window.h"

#include <glib.h>
#include <math.h>

struct show {
    const char *title;
    bool real_time;
    double hold;

    const struct window_system *system;
    struct window *window;
    struct pace pace;
};

static const fv_property properties[] = {
    FV_TEXT(struct show, title, .help = "By default the stream's name"),
    FV_BOOL(struct show, real_time, .initial = true,
            .help = "Play a video file no faster than it was filmed"),
    FV_DURATION(struct show, hold, .initial = 2, .help = "How long each still picture stays"),
};

static const double poll_interval = 0.05;

static fv_status load(fv_node *node, const struct window_system **system)
{
    return module_load(node, (struct module){"show", "libxcb"}, (const void **)system);
}

static fv_status check(fv_node *node, G_GNUC_UNUSED const void *state)
{
    const struct window_system *system;
    return load(node, &system);
}

static fv_status start(fv_node *node, void *state)
{
    struct show *self = state;
    FV_TRY(load(node, &self->system));
    return self->system->open(self->title ? self->title : fv_node_stream(node), &self->window);
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct show *self = state;
    const fv_frame *frame = fv_packet_frame(packet);
    const fv_image *image = fv_packet_image(packet, NULL);
    const bool from_file = image && frame->utc <= 0;
    if (from_file && self->real_time && !isnan(frame->time))
        FV_TRY(pace_wait(&self->pace, node, frame->time));
    FV_TRY(self->system->show(self->window, image));

    const double until = from_file && isnan(frame->time) ? clock_now() + self->hold : 0;
    while (clock_now() < until) {
        FV_TRY(fv_node_wait(node, poll_interval));
        FV_TRY(self->system->show(self->window, NULL));
    }
    return FV_OK;
}

static void interrupt(G_GNUC_UNUSED fv_node *node, void *state)
{
    const struct show *self = state;
    self->system->interrupt(self->window);
}

static void stop(G_GNUC_UNUSED fv_node *node, void *state)
{
    const struct show *self = state;
    if (self->window)
        self->system->close(self->window);
}

/* It does not ask for an image, so that the window still answers while a camera is offline. */
FV_PLUGIN(.name = "show", .help = "Show the current image in a window" SHOW_NOTE,
          .flags = FV_SINK | FV_OWN_THREAD | FV_SEES_SKIPPED | FV_SEES_FAILED,
          .state_size = sizeof(struct show), .properties = FV_LIST(properties), .check = check,
          .start = start, .process = process, .interrupt = interrupt, .stop = stop);
