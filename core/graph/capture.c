/* Turns a checked graph's results from standard output to the application. */
#include "base/document.h"
#include "base/properties.h"
#include "graph/graph.h"

#include <fovea/capture.h>

#include <string.h>

/* A longer queue would only add delay to a live stream whose reader is slow. */
#define OUTPUT_SETTINGS "{queue: 2}"

extern const fv_module fv_module_exports;

static bool is_output(const fv_plugin *plugin)
{
    return (plugin->flags & FV_APPLICATION) && !(plugin->flags & FV_SOURCE);
}

static const fv_plugin *output_plugin(void)
{
    for (const fv_export *entry = fv_module_exports.begin;; entry++) {
        const fv_plugin *plugin = entry->descriptor;
        if (entry->kind == FV_EXPORT_PLUGIN && is_output(plugin))
            return plugin;
    }
}

static bool prints_lines(const fv_step *step)
{
    const fv_property_list *table = &step->plugin->properties;
    for (size_t i = 0; (step->plugin->flags & FV_WRITES_LINES) && i < table->count; i++) {
        if (table->items[i].type == FV_TYPE_OUTPUT_PATH &&
            g_strcmp0(FV_FIELD(const char *, step->state, &table->items[i]), "-") == 0)
            return true;
    }
    return false;
}

static fv_status pass(fv_node *node G_GNUC_UNUSED, void *state G_GNUC_UNUSED,
                      fv_packet *packet G_GNUC_UNUSED)
{
    return FV_OK;
}

static void mute(fv_pipeline *pipeline, fv_step *step)
{
    fv_plugin *muted = FV_ARENA_NEW(pipeline->arena, fv_plugin, 1);
    *muted = (fv_plugin){.struct_size = sizeof *muted, .name = step->plugin->name, .process = pass};
    step->plugin = muted;
    if (pipeline->stdout_writer == step)
        pipeline->stdout_writer = NULL;
}

/* The ends come first, for the image. The steps that print follow, so that nothing that they would
 * have printed is lost to a later step, such as one that thins out the frames for a writer. */
static void join_ends(fv_arena *arena, const fv_graph *graph, fv_step *output)
{
    output->inputs = FV_ARENA_NEW(arena, fv_step *, graph->step_count);
    for (size_t i = 0; i < graph->step_count; i++) {
        if (graph->steps[i]->reader_count == 0)
            output->inputs[output->input_count++] = graph->steps[i];
    }
    for (size_t i = 0; i < graph->step_count; i++) {
        if (graph->steps[i]->reader_count > 0 && prints_lines(graph->steps[i]))
            output->inputs[output->input_count++] = graph->steps[i];
    }
    for (size_t i = 0; i < output->input_count; i++)
        output->inputs[i]->reader_count++;
}

static fv_status add_output(fv_arena *arena, fv_graph *graph)
{
    const fv_plugin *plugin = output_plugin();
    fv_step *output = FV_ARENA_NEW(arena, fv_step, 1);
    *output = (fv_step){.name = plugin->name,
                        .stream = graph->name,
                        .plugin = plugin,
                        .place = graph->place,
                        .state = fv_arena_alloc(arena, plugin->state_size),
                        .cards = FV_ARENA_NEW(arena, const fv_card *, plugin->properties.count),
                        .device = FV_CPU,
                        .index = graph->step_count};
    g_autoptr(fv_report) report = fv_report_new();
    const fv_value *settings = fv_document_parse(report, OUTPUT_SETTINGS, strlen(OUTPUT_SETTINGS),
                                                 &(fv_value){.place = graph->place});
    fv_properties_read(report, &plugin->properties, settings, "'output'", graph->place,
                       output->state);
    FV_TRY(fv_report_conclude(report));

    join_ends(arena, graph, output);
    fv_step **steps = FV_ARENA_NEW(arena, fv_step *, graph->step_count + 1);
    for (size_t i = 0; i < graph->step_count; i++)
        steps[i] = graph->steps[i];
    steps[graph->step_count++] = output;
    graph->steps = steps;
    return FV_OK;
}

static bool has_output(const fv_graph *graph)
{
    for (size_t i = 0; i < graph->step_count; i++) {
        if (is_output(graph->steps[i]->plugin))
            return true;
    }
    return false;
}

fv_status fv_pipeline_capture_results(fv_pipeline *pipeline)
{
    if (!pipeline->runnable)
        return fv_fail(FV_INVALID, "this pipeline was loaded with check_only, and has no results");
    for (guint i = 0; i < pipeline->graphs->len; i++) {
        fv_graph *graph = pipeline->graphs->pdata[i];
        if (!has_output(graph))
            FV_TRY(add_output(pipeline->arena, graph));
        for (size_t j = 0; j < graph->step_count; j++) {
            if (prints_lines(graph->steps[j]))
                mute(pipeline, graph->steps[j]);
        }
    }
    return FV_OK;
}
