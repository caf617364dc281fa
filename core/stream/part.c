/* A stream that does a part of its work, for another program to put together. */
#include "base/properties.h"
#include "stream/job.h"

static void redirect(fv_node *node, const char *folder)
{
    g_free(node->ledger.part_folder);
    node->ledger.part_folder = g_strdup_printf("%s/%zu", folder, node->step->index);
    const fv_property_list *table = &node->step->plugin->properties;
    for (size_t i = 0; i < table->count; i++) {
        if (table->items[i].type != FV_TYPE_OUTPUT_PATH)
            continue;
        const char **path = &FV_FIELD(const char *, node->state, &table->items[i]);
        *path = g_strcmp0(*path, "-") == 0 ? "/-" : *path;
    }
}

fv_status fv_stream_set_part(fv_stream *stream, const fv_part *part)
{
    fv_node *source = stream->nodes[0];
    const char *name = stream->graph->name;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    if (stream->statistics.state != FV_STREAM_NEW || stream->progress || source->ledger.files)
        return fv_fail(FV_INVALID, "stream '%s' has started, or has been given its work", name);
    if (part->files && (!*part->files || !source->step->plugin->find_files))
        return fv_fail(FV_INVALID, "stream '%s' needs files that its source has listed", name);
    if (part->files)
        source->ledger.files = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; part->files && part->files[i]; i++)
        fv_node_add_file(source, part->files[i]);
    source->ledger.first_frame = part->first_frame;
    for (size_t i = 0; part->folder && i < stream->graph->step_count; i++)
        redirect(stream->nodes[i], part->folder);
    return FV_OK;
}
