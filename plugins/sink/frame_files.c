#include "sink/frame_files.h"

#include "sink/whole_file.h"

#include <string.h>

/* Whether its files pile up. An event's later ones are numbered. */
static bool names_each_file(const char *pattern)
{
    return retention_suits(pattern) || strstr(pattern, "{event}");
}

fv_status frame_files_check(fv_node *node, const char *pattern, double max_age,
                            double max_megabytes)
{
    if (names_each_file(pattern) || (max_age <= 0 && max_megabytes <= 0))
        return FV_OK;
    return retention_check_path(node, pattern);
}

void frame_files_open(struct frame_files *self, fv_node *node, const char *pattern,
                      bool keeps_latest, double max_age, double max_megabytes)
{
    *self = (struct frame_files){.node = node, .pattern = pattern, .keeps_latest = keeps_latest};
    if (names_each_file(pattern))
        self->retention = retention_new(node, pattern, max_age, max_megabytes);
    if (retention_suits(pattern) || g_str_equal(pattern, "/dev/null") ||
        (keeps_latest && !fv_output_path_varies(pattern)))
        return;
    self->source_by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; fv_node_recall(node, i + 1); i += 2)
        g_hash_table_insert(self->source_by_path, g_strdup(fv_node_recall(node, i)),
                            g_strdup(fv_node_recall(node, i + 1)));
}

void frame_files_clear(struct frame_files *self)
{
    g_clear_pointer(&self->source_by_path, g_hash_table_unref);
    g_clear_pointer(&self->retention, retention_free);
}

/* cat.jpg and cat.png have the same stem, as do a/1.jpg and b/1.jpg, and all frames of a video. */
static fv_status claim(const struct frame_files *self, const char *path, const char *source)
{
    const char *owner = g_hash_table_lookup(self->source_by_path, path);
    if (!owner) {
        g_hash_table_insert(self->source_by_path, g_strdup(path), g_strdup(source));
        fv_node_remember(self->node, path);
        fv_node_remember(self->node, source);
    } else if (!g_str_equal(owner, source)) {
        return fv_fail(FV_BAD_DATA, "%s was already written for %s; add {frame} to the path", path,
                       owner);
    } else if (!self->keeps_latest) {
        fv_node_forbid_restart(self->node);
        return fv_fail(FV_INVALID, "%s holds an earlier frame; add {frame} to the path", path);
    }
    return FV_OK;
}

/* An event's first snapshot has the name that was asked for, and later ones the frame's number too.
 */
static fv_status number_if_taken(const struct frame_files *self, const fv_packet *packet,
                                 char **path)
{
    const bool taken = fv_node_is_live(self->node)
                           ? g_file_test(*path, G_FILE_TEST_EXISTS)
                           : g_hash_table_contains(self->source_by_path, *path);
    if (!taken)
        return claim(self, *path, "");
    const char *dot = strrchr(self->pattern, '.');
    g_autofree char *numbered =
        g_strdup_printf("%.*s-{frame}%s", (int)(dot - self->pattern), self->pattern, dot);
    g_clear_pointer(path, g_free);
    return fv_node_output_path(self->node, numbered, packet, path);
}

fv_status frame_files_save(struct frame_files *self, const fv_packet *packet, const void *bytes,
                           size_t size)
{
    const fv_frame *frame = fv_packet_frame(packet);
    /* Another run may take a free name between its choice and its use. */
    const bool replace = !strstr(self->pattern, "{utc}");
    fv_status status = FV_SKIP;
    while (status == FV_SKIP) {
        g_autofree char *path = NULL;
        FV_TRY(fv_node_output_path(self->node, self->pattern, packet, &path));
        if (self->source_by_path && self->keeps_latest && strstr(self->pattern, "{event}"))
            FV_TRY(number_if_taken(self, packet, &path));
        else if (self->source_by_path)
            FV_TRY(claim(self, path, frame->source ? frame->source : frame->stream));
        status = whole_file_save(path, bytes, size, replace);
        if (status == FV_OK)
            return retention_add_file(self->retention, path);
    }
    return status;
}
