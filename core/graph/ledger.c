#include "graph/node.h"
#include "graph/repeat.h"

#include <fovea/job.h>

#include <sys/stat.h>

GHashTable *fv_text_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void fv_ledger_init(struct fv_ledger *ledger)
{
    ledger->begun = fv_text_set_new();
    ledger->recalled = g_ptr_array_new_with_free_func(g_free);
}

void fv_ledger_clear(struct fv_ledger *ledger)
{
    g_clear_pointer(&ledger->files, g_ptr_array_unref);
    g_free(ledger->part_folder);
    g_free(ledger->latest);
    g_hash_table_unref(ledger->begun);
    g_ptr_array_unref(ledger->recalled);
    g_clear_pointer(&ledger->grown, g_hash_table_unref);
    g_clear_pointer(&ledger->folders, g_hash_table_unref);
    g_clear_pointer(&ledger->notes, g_ptr_array_unref);
}

fv_status fv_node_find_files(fv_node *node)
{
    const fv_plugin *plugin = node->step->plugin;
    if (node->ledger.files)
        return FV_OK;
    node->ledger.files = g_ptr_array_new_with_free_func(g_free);
    const fv_status status = plugin->find_files ? plugin->find_files(node, node->state) : FV_OK;
    if (status != FV_OK)
        g_clear_pointer(&node->ledger.files, g_ptr_array_unref);
    return status;
}

void fv_node_add_file(fv_node *node, const char *path)
{
    g_ptr_array_add(node->ledger.files, g_strdup(path));
    fv_node_protect_input(node, path);
    node->expected_frames = node->ledger.files->len;
}

size_t fv_node_file_count(const fv_node *node)
{
    return node->ledger.files ? node->ledger.files->len : 0;
}

const char *fv_node_peek_file(const fv_node *node, size_t ahead)
{
    return fv_item_at(node->ledger.files, node->ledger.next_file + ahead);
}

const char *fv_node_next_file(fv_node *node, fv_packet *packet)
{
    struct fv_ledger *ledger = &node->ledger;
    const char *path = fv_node_peek_file(node, 0);
    if (path) {
        fv_packet_set_source_name(packet, path);
        fv_packet_set_index(packet, ledger->first_frame + ledger->next_file++);
    }
    return path;
}

bool fv_node_appends_to(fv_node *node, const char *path)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    if (node->ledger.grown)
        g_hash_table_add(node->ledger.grown, g_strdup(path));
    struct stat file;
    if (node->on_live_stream && stat(path, &file) == 0 && S_ISREG(file.st_mode))
        return file.st_size > 0;
    return !g_hash_table_add(node->ledger.begun, g_strdup(path));
}

void fv_node_remember(fv_node *node, const char *note)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    if (node->ledger.notes)
        g_ptr_array_add(node->ledger.notes, g_strdup(note));
}

const char *fv_node_recall(const fv_node *node, size_t index)
{
    return fv_item_at(node->ledger.recalled, index);
}

fv_status fv_pipeline_list_files(const fv_pipeline *pipeline, size_t stream, fv_file_fn callback,
                                 void *user)
{
    const fv_graph *graph = pipeline->runnable ? fv_item_at(pipeline->graphs, stream) : NULL;
    if (!graph)
        return fv_fail(FV_INVALID, "the pipeline has no stream of that index that can be run");
    FV_TRY(fv_graph_check_repeatable(graph, "done in parts", true));
    fv_node *source = fv_node_new((fv_pipeline *)pipeline, graph, graph->steps[0], NULL);
    const fv_status status = fv_node_find_files(source);
    for (size_t i = 0; i < fv_node_file_count(source); i++)
        callback(source->ledger.files->pdata[i], user);
    fv_node_free(source);
    return status;
}
