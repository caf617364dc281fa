#include "job/resume_state.h"

#include "base/properties.h"
#include "data/page.h"
#include "job/fingerprint.h"

#include <sys/stat.h>

void fv_node_add_file(fv_node *node, const char *path)
{
    g_ptr_array_add(node->resume.files, g_strdup(path));
    fv_node_protect_input(node, path);
    node->expected_frames = node->resume.files->len;
}

void fv_node_add_video(fv_node *node, const char *path)
{
    fv_node_add_file(node, path);
    node->resume.has_videos = true;
    node->expected_frames = 0;
}

bool fv_node_has_videos(const fv_node *node)
{
    return node->resume.has_videos;
}

void fv_node_count_left_out(fv_node *node, int64_t count)
{
    node->left_out += count;
}

void fv_node_count_lost_packets(fv_node *node, int64_t count)
{
    node->lost_packets += count;
}

size_t fv_node_file_count(const fv_node *node)
{
    return node->resume.files ? node->resume.files->len : 0;
}

const char *fv_node_peek_file(const fv_node *node, size_t ahead)
{
    return fv_item_at(node->resume.files, node->resume.next_file + ahead);
}

/* Of the next file, from 1; 0 if it is listed only once. */
static int32_t next_page(struct fv_resume_state *resume)
{
    const guint next = resume->next_file;
    char *const *files = (char *const *)resume->files->pdata;
    if (next == 0 || !g_str_equal(files[resume->first_page], files[next]) ||
        !g_str_equal(files[next - 1], files[next]))
        resume->first_page = next;
    while (resume->first_page > 0 && g_str_equal(files[resume->first_page - 1], files[next]))
        resume->first_page--;
    const bool goes_on = g_strcmp0(files[next], fv_item_at(resume->files, next + 1)) == 0;
    return goes_on || resume->first_page < next ? (int32_t)(next - resume->first_page) + 1 : 0;
}

const char *fv_node_next_file(fv_node *node, fv_packet *packet)
{
    struct fv_resume_state *resume = &node->resume;
    const char *path = fv_node_peek_file(node, 0);
    if (!path)
        return NULL;
    const int32_t page = next_page(resume);
    if (page)
        fv_packet_set_page(packet, page);
    fv_packet_set_source_name(packet, path);
    fv_packet_set_index(packet, resume->first_frame + resume->next_file++);
    return path;
}

bool fv_node_appends_to(fv_node *node, const char *path)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    if (node->resume.grown)
        g_hash_table_add(node->resume.grown, g_strdup(path));
    struct stat file;
    if (node->on_live_stream && stat(path, &file) == 0 && S_ISREG(file.st_mode))
        return file.st_size > 0;
    return !g_hash_table_add(node->resume.begun, g_strdup(path));
}

void fv_node_remember(fv_node *node, const char *note)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&node->lock);
    if (node->resume.notes)
        g_ptr_array_add(node->resume.notes, g_strdup(note));
}

const char *fv_node_recall(const fv_node *node, size_t index)
{
    return fv_item_at(node->resume.recalled, index);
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
    for (size_t i = 0; i < fv_node_file_count(source) && !source->resume.has_videos; i++)
        callback(source->resume.files->pdata[i], user);
    fv_node_free(source);
    return status;
}

static void redirect(fv_node *node, const char *folder)
{
    g_free(node->resume.part_folder);
    node->resume.part_folder = g_strdup_printf("%s/%zu", folder, node->step->index);
    const fv_property_list *table = &node->step->plugin->properties;
    for (size_t i = 0; i < table->count; i++) {
        if (table->items[i].type != FV_TYPE_OUTPUT_PATH)
            continue;
        const char **path = &FV_FIELD(const char *, node->state, &table->items[i]);
        *path = g_strcmp0(*path, "-") == 0 ? "/-" : *path;
    }
}

fv_status fv_nodes_set_part(fv_node *const *nodes, const fv_part *part)
{
    fv_node *source = nodes[0];
    const char *name = source->graph->name;
    if (part->files && (!*part->files || !source->step->plugin->find_files))
        return fv_fail(FV_INVALID, "stream '%s' needs files that its source has listed", name);
    if (part->files)
        source->resume.files = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; part->files && part->files[i]; i++)
        fv_node_add_file(source, part->files[i]);
    source->resume.first_frame = part->first_frame;
    for (size_t i = 0; part->folder && i < source->graph->step_count; i++)
        redirect(nodes[i], part->folder);
    return FV_OK;
}

/* The node that merges is redirected too, but belongs to no stream. */
bool fv_node_writes_part(const fv_node *node)
{
    return node->resume.part_folder && node->host;
}

static fv_status merge(fv_node *node, const char *const *files)
{
    FV_TRY(fv_node_start(node));
    for (; *files; files++) {
        if (node->step->plugin->merge_part(node, node->state, *files) != FV_OK)
            return fv_fail(FV_FAILED, "%s: %s", node->title, fv_error_message());
    }
    return fv_node_drain(node);
}

fv_status fv_pipeline_merge_parts(const fv_pipeline *pipeline, size_t stream, size_t step,
                                  const char *const *files, const char *folder)
{
    const fv_plugin *plugin = fv_pipeline_step(pipeline, stream, step, NULL);
    if (!pipeline->runnable || !plugin || !plugin->merge_part)
        return fv_fail(FV_INVALID, "a plugin with FV_MERGE_CUSTOM needs a .merge_part");
    const fv_graph *graph = pipeline->graphs->pdata[stream];
    fv_node *node = fv_node_new((fv_pipeline *)pipeline, graph, graph->steps[step], NULL);
    redirect(node, folder);
    const fv_status status = merge(node, files);
    g_autofree char *error = g_strdup(fv_error_message());
    fv_node_stop(node);
    fv_node_free(node);
    return status == FV_OK ? FV_OK : fv_fail(status, "%s", error);
}
