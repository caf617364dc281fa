#include <fovea/plugin.h>

#include "common/pictures.h"
#include "source/camera.h"
#include "source/demuxer.h"
#include "source/image_sequence.h"
#include "source/video.h"

enum {
    USUAL_PICTURE_THREADS = 8, /* at most; each holds a picture, which may be large */
};

struct decode {
    const char *uri, *user, *password, *ca_file;
    double start, duration, timeout;
    bool reconnect, tls_verify;
    int32_t threads, reduce_to, every;

    struct camera *camera;                 /* for an address or a device */
    struct video *video;                   /* for a video file */
    struct image_sequence *image_sequence; /* for pictures */

    /* A file's first frame is decoded while the later steps load their models. */
    GThread *head_start; /* gives the error's message, if any */
    struct video_frame first;
    fv_status first_status;
};

static const fv_property properties[] = {
    FV_INPUT_PATH(struct decode, uri, .required = true,
                  .help = "A video, a picture, a folder or glob of pictures, an rtsp, http or "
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
    FV_INT(struct decode, threads, .initial = 1, .min = 1, .max = 16,
           .help = "Threads that decode; each holds further frames in memory. Unless it is "
                   "given, pictures get one a core, up to 8"),
    FV_INT(struct decode, reduce_to, .min = 0, .max = FV_MAX_IMAGE_SIDE,
           .help = "Decode a JPEG picture at a half, a quarter or an eighth of its size, as long "
                   "as its longer side keeps this many pixels; 0 for never"),
    FV_INT(struct decode, every, .initial = 1, .min = 1, .max = 1000,
           .help = "As the step `every`, but faster for a video file: a skipped frame may go "
                   "undecoded, and repeat the image before it"),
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

static fv_status check(fv_node *node, const void *state)
{
    const struct decode *self = state;
    if (self->every > 1 && is_camera(self))
        return refuse_every(node, self);
    FV_TRY(tls_check(node, (struct tls){self->ca_file, self->tls_verify}, self->uri));
    return login_check(node, (struct login){self->user, self->password}, self->uri);
}

static fv_status find_files(fv_node *node, const void *state)
{
    const struct decode *self = state;
    g_autoptr(GPtrArray) pictures = g_ptr_array_new_with_free_func(g_free);
    if (!is_camera(self))
        FV_TRY(pictures_find(self->uri, pictures));
    for (guint i = 0; i < pictures->len; i++)
        fv_node_add_file(node, pictures->pdata[i]);
    return FV_OK;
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

static fv_status start(fv_node *node, void *state)
{
    struct decode *self = state;
    const struct video_options options = {.uri = self->uri,
                                          .login = {self->user, self->password},
                                          .tls = {self->ca_file, self->tls_verify},
                                          .start = self->start,
                                          .duration = self->duration,
                                          .timeout = self->timeout,
                                          .threads = self->threads,
                                          .every = self->every};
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
    if (self->every > 1)
        return refuse_every(node, self);
    const int32_t threads = fv_node_has(node, "threads")
                                ? self->threads
                                : MIN(fv_thread_count(), USUAL_PICTURE_THREADS);
    self->image_sequence = image_sequence_new(node, threads, self->reduce_to);
    return FV_OK;
}

static fv_status read_video(struct decode *self, fv_packet *packet)
{
    struct video_frame frame;
    const fv_status status =
        self->head_start ? take_first_frame(self, &frame) : video_read(self->video, &frame);
    if (status == FV_OK || status == FV_BAD_DATA)
        video_fill_packet(self->uri, &frame, packet);
    return status == FV_OK && frame.index % self->every ? FV_SKIP : status;
}

static fv_status process(G_GNUC_UNUSED fv_node *node, void *state, fv_packet *packet)
{
    struct decode *self = state;
    if (self->camera)
        return camera_read(self->camera, packet);
    if (self->video)
        return read_video(self, packet);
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
    g_clear_pointer(&self->image_sequence, image_sequence_free);
    if (self->head_start) {
        g_free(g_thread_join(self->head_start));
        fv_image_unref(self->first.image);
    }
    video_free(self->video);
}

FV_PLUGIN(.name = "decode", .help = "Read frames from a video, from pictures or from a camera",
          .makes = FV_IMAGE, .flags = FV_SOURCE | FV_ON_DEVICE | FV_REPEATABLE,
          .state_size = sizeof(struct decode), .properties = FV_LIST(properties),
          .main_property = "uri", .check = check, .start = start, .process = process,
          .interrupt = interrupt, .stop = stop, .find_files = find_files);
