#include <fovea/plugin.h>

#include "common/path.h"
#include "sink/frame_files.h"

struct write_images {
    const char *path;
    int32_t quality;
    double max_age, max_megabytes;

    struct frame_files files;
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct write_images, path, .required = true,
                   .help = "A .jpg or .png file for each frame, such as \"out/{stem}.jpg\" for "
                           "pictures or \"out/{frame}.jpg\" for a video"),
    FV_INT(struct write_images, quality, .initial = 90, .min = 1, .max = 100,
           .help = "Of JPEG files; PNG loses nothing"),
    RETENTION_PROPERTIES(struct write_images),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct write_images *self = state;
    if (!PATH_ENDS_IN(self->path, "jpg", "jpeg", "png"))
        return fv_node_reject(node, "path", "the path must end in .jpg, .jpeg or .png");
    return frame_files_check(node, self->path, self->max_age, self->max_megabytes);
}

static fv_status start(fv_node *node, void *state)
{
    struct write_images *self = state;
    frame_files_open(&self->files, node, self->path, true, self->max_age, self->max_megabytes);
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct write_images *self = state;
    /* A tracker raises events on frames that the model skipped, too. */
    if (fv_packet_frame(packet)->skipped && !fv_node_has(node, "when"))
        return FV_OK;
    g_autofree void *bytes = NULL;
    size_t size = 0;
    const fv_picture_type type = PATH_ENDS_IN(self->path, "png") ? FV_PNG : FV_JPEG;
    FV_TRY(fv_picture_encode(fv_packet_image(packet, NULL),
                             FV_OPTIONS(fv_picture_options, .type = type, .quality = self->quality),
                             &bytes, &size));
    return frame_files_save(&self->files, packet, bytes, size);
}

static void stop(G_GNUC_UNUSED fv_node *node, void *state)
{
    frame_files_clear(&((struct write_images *)state)->files);
}

FV_PLUGIN(.name = "write_images", .help = "Save the current image as a JPEG or PNG file",
          .needs = FV_IMAGE, .flags = FV_SINK | FV_OWN_THREAD | FV_SEES_SKIPPED | FV_RESUMABLE,
          .state_size = sizeof(struct write_images), .properties = FV_LIST(properties),
          .main_property = "path", .check = check, .start = start, .process = process, .stop = stop,
          .merge = FV_MERGE_LATEST);
