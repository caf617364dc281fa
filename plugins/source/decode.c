#include <fovea/source.h>

#include "source/camera.h"
#include "source/demuxer.h"
#include "source/files.h"
#include "source/image_sequence.h"
#include "source/video_sequence.h"
#include "source/webcam.h"

#include <math.h>

enum {
    USUAL_PICTURE_THREADS = 8, /* at most; each holds a picture, which may be large */
};

struct decode {
    const char *uri, *user, *password, *ca_file;
    double start, duration, timeout;
    bool reconnect, tls_verify;
    int32_t threads, reduce_to, every;
    double fps, pixel_aspect, poll;
    int32_t video_track, bits, width, height, format;
    bool deinterlace, tone_map, live;

    struct camera *camera;                 /* for an address or a device */
    struct video *video;                   /* for a video file */
    struct video_sequence *video_sequence; /* for several */
    struct image_sequence *image_sequence; /* for pictures */

    /* A file's first frame is decoded while the later steps load their models. */
    GThread *head_start; /* gives the error's message, if any */
    struct video_frame first;
    fv_status first_status;
};

static const fv_property properties[] = {
    FV_INPUT_PATH(struct decode, uri, .required = true,
                  .help = "A video, a picture, a folder or glob of either, an rtsp, http or "
                          "https URL, or a camera such as /dev/video0"),
    FV_TEXT(struct decode, user, .help = "The name to log in to a URL with"),
    FV_SECRET(struct decode, password, .help = "That user's password"),
    TLS_PROPERTIES(struct decode),
    FV_DURATION(struct decode, start, .help = "Where in a video to begin"),
    FV_DURATION(struct decode, duration, .help = "How much of a video to read; 0 for all of it"),
    FV_DURATION(struct decode, timeout, .initial = 10, .min = 0.1, .max = 3600,
                .help = "How long a URL or a camera may send no video before it is offline"),
    FV_BOOL(struct decode, reconnect, .initial = true,
            .help = "Keep trying a camera that is offline; otherwise the stream fails"),
    FV_INT(struct decode, threads, .min = 1, .max = 16,
           .help = "Threads that decode; each holds further frames in memory. Unless it is "
                   "given, they follow the cores, up to 8"),
    FV_INT(struct decode, reduce_to, .min = 0, .max = FV_MAX_IMAGE_SIDE,
           .help = "Decode a JPEG picture at a half, a quarter or an eighth of its size, as long "
                   "as its longer side keeps this many pixels; 0 for never"),
    FV_INT(struct decode, every, .initial = 1, .min = 1, .max = 1000,
           .help = "As the step `every`, but faster for a video file: a skipped frame may go "
                   "undecoded, and repeat the image before it"),
    FV_NUMBER(struct decode, fps, .min = 0, .max = 100000,
              .help = "Frames a second: of a file that states none or the wrong rate, of pictures, "
                      "or to ask of a webcam; 0 for the source's own"),
    FV_INT(struct decode, video_track, .min = 0, .max = 1000,
           .help = "Which of several video tracks to read, from 1; 0 for the main one"),
    FV_BOOL(struct decode, deinterlace, .initial = NAN,
            .help = "Deinterlace every frame, or none. Unless it is given, those that say they are "
                    "interlaced are"),
    FV_BOOL(struct decode, tone_map, .initial = true, .help = "Tone-map HDR video to BT.709"),
    FV_NUMBER(struct decode, pixel_aspect, .min = 0, .max = 16,
              .help = "The width of a video's pixel over its height; 0 for what the video states. "
                      "Frames are stretched until their pixels are square"),
    FV_INT(struct decode, bits, .min = 0, .max = 16,
           .help = "How many bits are in use in pictures and grey video of 16, from 8; 0 to go by "
                   "their values"),
    FV_BOOL(struct decode, live, .initial = NAN,
            .help = "Whether an http URL is a camera, or a file that ends. Unless it is given, the "
                    "server's answer decides"),
    FV_DURATION(struct decode, poll,
                .help = "Fetch the picture at an http URL this often, as a camera; 0 for once"),
    FV_INT(struct decode, width, .min = 0, .max = FV_MAX_IMAGE_SIDE,
           .help = "With `height`, the size to ask of a webcam; 0 for its current one"),
    FV_INT(struct decode, height, .min = 0, .max = FV_MAX_IMAGE_SIDE, .help = "See `width`"),
    FV_CHOICE(struct decode, format, .choices = FV_CHOICES(WEBCAM_FORMATS),
              .help = "What to ask of a webcam; `auto` takes the first that reaches the rate"),
};

static bool is_camera(const struct decode *self)
{
    return is_address(self->uri) || demuxer_is_device(self->uri);
}

static fv_status refuse_every(fv_node *node, const struct decode *self)
{
    return fv_node_reject(node, "every",
                          "decode's 'every' is for a video file; put a step 'every: %d' after it",
                          self->every);
}

/* A property that the source has no use for must not pass for working. */
static fv_status check_kind(fv_node *node, const struct decode *self)
{
    const bool webcam = demuxer_is_device(self->uri), web = address_has_scheme(self->uri, "http");
    if (!webcam && (self->width || self->height || self->format))
        return fv_node_reject(
            node,
            self->width    ? "width"
            : self->height ? "height"
                           : "format",
            "'width', 'height' and 'format' are for a webcam such as /dev/video0; "
            "put a step 'resize' after other sources");
    if (!self->width != !self->height)
        return fv_node_reject(node, self->width ? "width" : "height",
                              "give both 'width' and 'height'");
    if (!web && (self->poll > 0 || (fv_node_has(node, "live") && self->live != is_camera(self))))
        return fv_node_reject(node, self->poll > 0 ? "poll" : "live",
                              "'poll' and 'live' are for an http or https URL; leave them out");
    if (self->fps > 0 && address_has_scheme(self->uri, "rtsp"))
        return fv_node_reject(
            node, "fps",
            "an RTSP camera's rate is set in the camera; to analyse fewer frames, "
            "put a step 'every: {rate: %g}' after it",
            self->fps);
    if (self->bits > 0 && self->bits < 8)
        return fv_node_reject(node, "bits", "'bits' must be from 8 to 16, or 0");
    return FV_OK;
}

static fv_status check(fv_node *node, const void *state)
{
    const struct decode *self = state;
    if (self->every > 1 && is_camera(self))
        return refuse_every(node, self);
    FV_TRY(check_kind(node, self));
    FV_TRY(tls_check(node, (struct tls){self->ca_file, self->tls_verify}, self->uri));
    return login_check(node, (struct login){self->user, self->password}, self->uri);
}

static fv_status find_files(fv_node *node, const void *state)
{
    const struct decode *self = state;
    return is_camera(self) ? FV_OK : files_find(node, self->uri);
}

static void *read_first_frame(void *state)
{
    struct decode *self = state;
    self->first_status = video_read(self->video, &self->first);
    return self->first_status == FV_OK ? NULL : g_strdup(fv_error_message());
}

static fv_status take_first_frame(struct decode *self, struct video_frame *frame)
{
    g_autofree char *error = g_thread_join(g_steal_pointer(&self->head_start));
    *frame = self->first;
    return error ? fv_fail(self->first_status, "%s", error) : FV_OK;
}

static fv_status open_video(fv_node *node, struct decode *self, const struct video_options *options)
{
    FV_TRY(video_open(node, options, &self->video));
    /* Only where it is quick, since `stop` has to wait for it. */
    if (self->start == 0 && !fv_node_queue(node) && g_file_test(self->uri, G_FILE_TEST_IS_REGULAR))
        self->head_start = g_thread_try_new("fovea-decode", read_first_frame, self, NULL);
    return FV_OK;
}

static enum setting setting_of(const fv_node *node, const char *property, bool value)
{
    return !fv_node_has(node, property) ? SETTING_AUTO : value ? SETTING_ON : SETTING_OFF;
}

static fv_status start(fv_node *node, void *state)
{
    struct decode *self = state;
    const struct video_options options = {
        .uri = self->uri,
        .login = {self->user, self->password},
        .tls = {self->ca_file, self->tls_verify},
        .start = self->start,
        .duration = self->duration,
        .timeout = self->timeout,
        .threads = self->threads,
        .every = self->every,
        .fps = self->fps,
        .video_track = self->video_track,
        .deinterlace = setting_of(node, "deinterlace", self->deinterlace),
        .tone_map = self->tone_map,
        .pixel_aspect = self->pixel_aspect,
        .bits = self->bits,
        .live = self->poll > 0 ? SETTING_ON : setting_of(node, "live", self->live),
        .poll = self->poll,
        .width = self->width,
        .height = self->height,
        .format = self->format};
    if (is_camera(self)) {
        FV_TRY(tls_start(options.tls));
        /* A restart would undo either. */
        if (!self->reconnect || self->duration > 0)
            fv_node_forbid_restart(node);
        self->camera = camera_new(node, &options, self->reconnect);
        return FV_OK;
    }
    if (fv_node_file_count(node) == 0)
        return open_video(node, self, &options);
    if (fv_node_has_videos(node)) {
        self->video_sequence = video_sequence_new(node, &options);
        return FV_OK;
    }
    if (self->every > 1)
        return refuse_every(node, self);
    const int32_t threads = fv_node_has(node, "threads")
                                ? self->threads
                                : MIN(fv_thread_count(), USUAL_PICTURE_THREADS);
    self->image_sequence = image_sequence_new(
        node, (struct picture_options){threads, self->reduce_to, self->bits, self->fps});
    return FV_OK;
}

static fv_status read_video(fv_node *node, struct decode *self, fv_packet *packet)
{
    struct video_frame frame;
    const fv_status status =
        self->head_start ? take_first_frame(self, &frame) : video_read(self->video, &frame);
    if (status == FV_OK || status == FV_BAD_DATA) {
        FV_TRY(video_fill_packet(self->uri, &frame, packet));
        fv_node_set_work_time(node, frame.work);
    }
    return status == FV_OK && frame.index % self->every ? FV_SKIP : status;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct decode *self = state;
    if (self->camera)
        return camera_read(self->camera, packet);
    if (self->video)
        return read_video(node, self, packet);
    if (self->video_sequence)
        return video_sequence_read(self->video_sequence, packet);
    return image_sequence_read(self->image_sequence, packet);
}

static void interrupt(G_GNUC_UNUSED fv_node *node, void *state)
{
    const struct decode *self = state;
    if (self->camera)
        camera_interrupt(self->camera);
}

static void stop(G_GNUC_UNUSED fv_node *node, void *state)
{
    struct decode *self = state;
    g_clear_pointer(&self->camera, camera_free);
    g_clear_pointer(&self->video_sequence, video_sequence_free);
    g_clear_pointer(&self->image_sequence, image_sequence_free);
    if (self->head_start) {
        g_free(g_thread_join(self->head_start));
        video_frame_clear(&self->first);
    }
    video_free(self->video);
}

FV_PLUGIN(.name = "decode", .help = "Read frames from a video, from pictures or from a camera",
          .makes = FV_IMAGE, .flags = FV_SOURCE | FV_ON_DEVICE | FV_REPEATABLE,
          .state_size = sizeof(struct decode), .properties = FV_LIST(properties),
          .main_property = "uri", .check = check, .start = start, .process = process,
          .interrupt = interrupt, .stop = stop, .find_files = find_files);
