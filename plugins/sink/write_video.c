#include <fovea/plugin.h>

#include "common/path.h"
#include "sink/fit.h"
#include "sink/mp4.h"

#include <math.h>

/* MP4 counts a frame's ticks in 31 bits. */
static const double longest_frame = 6 * 3600;

static const char *const presets[] = {"ultrafast", "superfast", "veryfast", "faster",
                                      "fast",      "medium",    "slow",     NULL};

struct write_video {
    const char *path;
    int32_t quality, preset;
    double fps;

    struct mp4 *file; /* NULL until the first frame gives the size */
    fv_image_info video;
    struct scaler scaler;
    double source_time; /* of the latest frame; NaN for a picture */
    double time;        /* of the latest frame, in the file */
    double duration;    /* of the latest frame */
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct write_video, path, .required = true, .help = "The .mp4 file to write"),
    FV_INT(struct write_video, quality, .initial = 70, .min = 1, .max = 100,
           .help = "Higher is sharper and larger; 15 more about doubles the file"),
    FV_CHOICE(struct write_video, preset, .initial = 2, .choices = presets,
              .help = "Slower presets spend more of the processor on a smaller file"),
    FV_NUMBER(struct write_video, fps, .initial = 25, .min = 0.01, .max = 1000,
              .help = "Frames a second for pictures; frames of a video keep their own times"),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct write_video *self = state;
    if (!g_str_equal(self->path, "-") && !PATH_ENDS_IN(self->path, "mp4", "m4v"))
        return fv_node_reject(node, "path", "the video is MP4, so the path must end in .mp4");
    return FV_OK;
}

static double within_limits(double seconds)
{
    return CLAMP(seconds, 2.0 / MP4_TICKS_A_SECOND, longest_frame);
}

static void keep_time(struct write_video *self, const fv_frame *frame)
{
    const double elapsed = frame->time - self->source_time;
    if (self->file && elapsed > 0)
        self->duration = within_limits(elapsed);
    if (self->file)
        self->time += self->duration;
    self->source_time = frame->time;

    /* Where the source does not say how long a frame lasts, the one before is the best guess. */
    if (frame->duration > 0)
        self->duration = within_limits(frame->duration);
    else if (!self->file || isnan(frame->time))
        self->duration = 1 / self->fps;
}

static fv_status open_file(fv_node *node, struct write_video *self, const fv_packet *first)
{
    g_autofree char *path = NULL;
    if (!g_str_equal(self->path, "-"))
        FV_TRY(fv_node_output_path(node, self->path, first, &path));
    self->video = fit_choose(fv_image_describe(fv_packet_image(first, NULL)));
    const struct mp4_options options = {.path = path ? path : self->path,
                                        .video = self->video,
                                        .rate = CLAMP(1 / self->duration, 1, 240),
                                        .live = fv_packet_frame(first)->utc > 0,
                                        .quality = self->quality,
                                        .preset = presets[self->preset]};
    return mp4_open(&options, &self->file);
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct write_video *self = state;
    keep_time(self, fv_packet_frame(packet));
    if (!self->file)
        FV_TRY(open_file(node, self, packet));

    g_autoptr(AVFrame) frame = NULL;
    FV_TRY(fit_frame(fv_packet_image(packet, NULL), &self->video, &self->scaler, &frame));
    frame->pts = llround(self->time * MP4_TICKS_A_SECOND);
    return mp4_write(self->file, frame, llround(self->duration * MP4_TICKS_A_SECOND));
}

static fv_status drain(G_GNUC_UNUSED fv_node *node, void *state)
{
    const struct write_video *self = state;
    return self->file ? mp4_finish(self->file) : FV_OK;
}

static void stop(G_GNUC_UNUSED fv_node *node, void *state)
{
    struct write_video *self = state;
    mp4_free(self->file);
    scaler_clear(&self->scaler);
}

FV_PLUGIN(.name = "write_video", .help = "Save the current images as an H.264 video",
          .needs = FV_IMAGE, .flags = FV_SINK | FV_OWN_THREAD | FV_SEES_SKIPPED | FV_SEES_FAILED,
          .state_size = sizeof(struct write_video), .properties = FV_LIST(properties),
          .check = check, .process = process, .drain = drain, .stop = stop);
