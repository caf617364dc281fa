#include <fovea/plugin.h>

#include "common/path.h"
#include "sink/whole_file.h"

struct write_images {
    const char *path;
    int32_t quality;

    GHashTable *source_by_path; /* NULL unless only {stem} keeps the sources' files apart */
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct write_images, path, .required = true,
                   .help = "A .jpg or .png file for each frame, such as \"out/{stem}.jpg\" for "
                           "pictures or \"out/{frame}.jpg\" for a video"),
    FV_INT(struct write_images, quality, .initial = 90, .min = 1, .max = 100,
           .help = "Of JPEG files; PNG loses nothing"),
};

static fv_status check(fv_node *node, const void *state)
{
    const struct write_images *self = state;
    if (!PATH_ENDS_IN(self->path, "jpg", "jpeg", "png"))
        return fv_node_reject(node, "path", "the path must end in .jpg, .jpeg or .png");
    return FV_OK;
}

static fv_status start(fv_node *node, void *state)
{
    struct write_images *self = state;
    if (strstr(self->path, "{stem}") && !strstr(self->path, "{frame}") &&
        !strstr(self->path, "{utc}"))
        self->source_by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; self->source_by_path && fv_node_recall(node, i + 1); i += 2)
        g_hash_table_insert(self->source_by_path, g_strdup(fv_node_recall(node, i)),
                            g_strdup(fv_node_recall(node, i + 1)));
    return FV_OK;
}

/* cat.jpg and cat.png have the same stem, as do a/1.jpg and b/1.jpg. */
static fv_status claim(fv_node *node, struct write_images *self, const char *path,
                       const char *source)
{
    if (!self->source_by_path || !source)
        return FV_OK;
    const char *owner = g_hash_table_lookup(self->source_by_path, path);
    if (!owner) {
        g_hash_table_insert(self->source_by_path, g_strdup(path), g_strdup(source));
        fv_node_remember(node, path);
        fv_node_remember(node, source);
    } else if (!g_str_equal(owner, source)) {
        return fv_fail(FV_BAD_DATA, "%s was already written for %s; add {frame} to the path", path,
                       owner);
    }
    return FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct write_images *self = state;
    /* A tracker raises events on frames that the model skipped, too. */
    if (fv_packet_frame(packet)->skipped && !fv_node_has(node, "when"))
        return FV_OK;
    g_autofree char *path = NULL;
    FV_TRY(fv_node_output_path(node, self->path, packet, &path));
    FV_TRY(claim(node, self, path, fv_packet_frame(packet)->source));

    g_autofree void *bytes = NULL;
    size_t size = 0;
    const fv_picture_type type = PATH_ENDS_IN(path, "png") ? FV_PNG : FV_JPEG;
    FV_TRY(fv_picture_encode(fv_packet_image(packet, NULL),
                             FV_OPTIONS(fv_picture_options, .type = type, .quality = self->quality),
                             &bytes, &size));
    return whole_file_save(path, bytes, size);
}

static void stop(G_GNUC_UNUSED fv_node *node, void *state)
{
    struct write_images *self = state;
    g_clear_pointer(&self->source_by_path, g_hash_table_unref);
}

FV_PLUGIN(.name = "write_images", .help = "Save the current image as a JPEG or PNG file",
          .needs = FV_IMAGE, .flags = FV_SINK | FV_OWN_THREAD | FV_SEES_SKIPPED | FV_RESUMABLE,
          .state_size = sizeof(struct write_images), .properties = FV_LIST(properties),
          .main_property = "path", .check = check, .start = start, .process = process,
          .stop = stop);
