/* Whether streams from two loads would overwrite each other's files. */
#include "graph/outputs.h"

#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_file_guard, fv_file_guard_free)

/* The paths in a graph's properties of one type, less those that any number of streams may share.
 */
static GPtrArray *paths_of(const fv_graph *graph, fv_property_type type)
{
    GPtrArray *paths = g_ptr_array_new();
    for (size_t i = 0; i < graph->step_count; i++) {
        g_autoptr(GPtrArray) own = fv_step_paths(graph->steps[i], type);
        for (guint j = 0; j < own->len; j++) {
            if (strcmp(own->pdata[j], "-") != 0)
                g_ptr_array_add(paths, own->pdata[j]);
        }
    }
    return paths;
}

static fv_status check_writer(const fv_graph *writer, const fv_graph *other)
{
    g_autoptr(fv_file_guard) guard = fv_file_guard_new();
    g_autoptr(GPtrArray) read = paths_of(other, FV_TYPE_INPUT_PATH);
    g_autoptr(GPtrArray) written = paths_of(other, FV_TYPE_OUTPUT_PATH);
    for (guint i = 0; i < read->len; i++)
        fv_file_guard_protect(guard, read->pdata[i]);
    for (guint i = 0; i < written->len; i++)
        fv_file_guard_claim(guard, written->pdata[i], other);

    g_autoptr(GPtrArray) paths = paths_of(writer, FV_TYPE_OUTPUT_PATH);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (fv_file_guard_forbids(guard, path))
            return fv_fail(FV_INVALID,
                           "stream '%s' would write '%s', which stream '%s' reads; write "
                           "somewhere else",
                           writer->name, path, other->name);
        /* A URL's {stem} is its stream's name. */
        if (!strstr(path, "{stem}") && fv_file_guard_claim(guard, path, writer) != writer)
            return fv_fail(FV_INVALID,
                           "streams '%s' and '%s' would both write '%s'; put ${stream} in the path",
                           other->name, writer->name, path);
    }
    return FV_OK;
}

fv_status fv_pipeline_check_conflicts(const fv_pipeline *pipeline, size_t stream,
                                      const fv_pipeline *other, size_t other_stream)
{
    const fv_graph *ours = fv_item_at(pipeline->graphs, stream);
    const fv_graph *theirs = fv_item_at(other->graphs, other_stream);
    if (!ours || !theirs)
        return fv_fail(FV_INVALID, "the pipeline has no stream of that index");
    FV_TRY(check_writer(ours, theirs));
    return check_writer(theirs, ours);
}
