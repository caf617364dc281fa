#include <fovea/plugin.h>

#include "source/demuxer.h"
#include "source/pictures.h"
#include "source/video.h"

struct decode {
    const char *uri;
    double start, duration, timeout;
    int32_t threads;

    struct video *video; /* NULL if the input is pictures */
    GPtrArray *pictures;
    guint next_picture;
};

static const fv_property properties[] = {
    FV_INPUT_PATH(struct decode, uri, .required = true,
                  .help = "A video, a picture, a folder or glob of pictures, an rtsp, http or "
                          "https address, or a camera such as /dev/video0"),
    FV_DURATION(struct decode, start, .help = "Where in a video to begin"),
    FV_DURATION(struct decode, duration, .help = "How much of a video to read; 0 for all of it"),
    FV_DURATION(struct decode, timeout, .initial = 10, .min = 0.1, .max = 3600,
                .help = "How long an address or a camera may send no video before it has failed"),
    FV_INT(struct decode, threads, .initial = 1, .min = 1, .max = 16,
           .help = "Threads that decode the video; each holds further frames in memory"),
};

static fv_status start(fv_node *node, void *state)
{
    struct decode *self = state;
    self->pictures = g_ptr_array_new_with_free_func(g_free);
    if (!demuxer_is_address(self->uri))
        FV_TRY(pictures_find(self->uri, self->pictures));
    if (self->pictures->len == 0) {
        const struct video_options options = {.uri = self->uri,
                                              .start = self->start,
                                              .duration = self->duration,
                                              .timeout = self->timeout,
                                              .threads = self->threads};
        return video_open(node, &options, &self->video);
    }
    for (guint i = 0; i < self->pictures->len; i++)
        fv_node_protect_input(node, self->pictures->pdata[i]);
    fv_node_set_expected_frames(node, self->pictures->len);
    return FV_OK;
}

static fv_status process(G_GNUC_UNUSED fv_node *node, void *state, fv_packet *packet)
{
    struct decode *self = state;
    if (self->video)
        return video_read(self->video, packet);
    if (self->next_picture == self->pictures->len)
        return FV_END;

    const char *path = self->pictures->pdata[self->next_picture++];
    fv_packet_set_source_name(packet, path);
    fv_image *image = NULL;
    FV_TRY(pictures_load(path, &image));
    fv_packet_set_source_image(packet, image);
    return FV_OK;
}

static void stop(G_GNUC_UNUSED fv_node *node, void *state)
{
    struct decode *self = state;
    video_free(self->video);
    g_ptr_array_unref(self->pictures);
}

FV_PLUGIN(.name = "decode", .help = "Read frames from a video, from pictures or from a camera",
          .makes = FV_IMAGE, .flags = FV_SOURCE | FV_ON_DEVICE, .state_size = sizeof(struct decode),
          .properties = FV_LIST(properties), .start = start, .process = process, .stop = stop);
