#include "base/properties.h"
#include "graph/node.h"
#include "graph/registry.h"

#include <fovea-private/append.h>

#include <string.h>

static bool has_step(const fv_graph *graph, const char *name)
{
    for (size_t i = 0; i < graph->step_count; i++) {
        if (strcmp(graph->steps[i]->name, name) == 0)
            return true;
    }
    return false;
}

static const char *free_name(fv_arena *arena, const fv_graph *graph, const char *plugin)
{
    const char *name = plugin;
    for (int number = 2; has_step(graph, name); number++)
        name = fv_arena_take(arena, g_strdup_printf("%s#%d", plugin, number));
    return name;
}

static int32_t device_of(const fv_graph *graph)
{
    for (size_t i = 0; i < graph->step_count; i++) {
        if (graph->steps[i]->device != FV_CPU)
            return graph->steps[i]->device;
    }
    return FV_CPU;
}

static void mark_earlier(const fv_graph *graph, const fv_step *later, bool *earlier)
{
    for (size_t i = later->index + 1; i-- > 0;) {
        const fv_step *step = graph->steps[i];
        for (size_t j = 0; (earlier[i] || step == later) && j < step->input_count; j++)
            earlier[step->inputs[j]->index] = true;
    }
}

static void choose_inputs(const fv_graph *graph, fv_step *step, const size_t *inputs, size_t count)
{
    g_autofree bool *covered = g_new0(bool, graph->step_count);
    for (size_t i = 0; i < count; i++)
        mark_earlier(graph, graph->steps[inputs[i]], covered);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || !covered[inputs[i]])
            step->inputs[step->input_count++] = graph->steps[inputs[i]];
        covered[inputs[i]] = true;
    }
}

fv_status fv_pipeline_append_step(fv_pipeline *pipeline, size_t stream, const char *name,
                                  const size_t *inputs, size_t input_count)
{
    fv_graph *graph = pipeline->graphs->pdata[stream];
    fv_arena *arena = pipeline->arena;
    g_autoptr(fv_report) report = fv_report_new();
    fv_arena_unref(report->arena);
    report->arena = fv_arena_ref(arena);
    /* Not the pipeline's registry, in which a user's plugin may have that name. */
    g_autofree char *library = fv_module_path("builtin.so");
    g_autoptr(fv_registry) registry = fv_registry_of_library(report, library);
    const fv_plugin *plugin = fv_registry_find(registry, name);
    if (!plugin)
        return fv_fail(FV_FAILED, "%s has no plugin '%s'", library, name);

    fv_step *step = FV_ARENA_NEW(arena, fv_step, 1);
    *step = (fv_step){.name = free_name(arena, graph, plugin->name),
                      .stream = graph->name,
                      .plugin = plugin,
                      .place = graph->place,
                      .state = fv_arena_alloc(arena, plugin->state_size),
                      .cards = FV_ARENA_NEW(arena, const fv_card *, plugin->properties.count),
                      .device = plugin->flags & FV_ON_DEVICE ? device_of(graph) : FV_CPU,
                      .index = graph->step_count,
                      .position = SIZE_MAX,
                      .inputs = FV_ARENA_NEW(arena, fv_step *, input_count),
                      .enabled = true};
    choose_inputs(graph, step, inputs, input_count);
    step->sound =
        fv_properties_read(report, &plugin->properties, NULL, name, graph->place, step->state);

    fv_graph longer = *graph;
    longer.steps = FV_ARENA_NEW(arena, fv_step *, ++longer.step_count);
    for (size_t i = 0; i < longer.step_count; i++)
        longer.steps[i] = i < graph->step_count ? graph->steps[i] : step;
    fv_node_check(report, &longer, step);
    FV_TRY(fv_report_conclude(report));
    *graph = longer;
    for (size_t i = 0; i < step->input_count; i++)
        step->inputs[i]->reader_count++;
    return FV_OK;
}

bool fv_node_follows(const fv_node *node, bool (*test)(const fv_plugin *plugin))
{
    g_autofree bool *earlier = g_new0(bool, node->graph->step_count);
    mark_earlier(node->graph, node->step, earlier);
    for (size_t i = 1; i < node->step->index; i++) {
        const fv_plugin *plugin = node->graph->steps[i]->plugin;
        if (earlier[i] && plugin && test(plugin))
            return true;
    }
    return false;
}
