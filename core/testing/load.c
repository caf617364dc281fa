/* A stream of one step, put through the stages that a pipeline file's streams go through. */
#include "base/document.h"
#include "graph/build.h"
#include "graph/outputs.h"
#include "testing/harness.h"

#include <string.h>

/* Stands for whatever steps would come before. It is never called. */
static const fv_plugin stand_in = {
    .name = "harness",
    .makes = UINT32_MAX,
    .flags = FV_SOURCE,
};

const fv_value *fv_harness_parse(fv_report *report, const char *name, const char *text)
{
    return fv_document_parse(report, text, strlen(text), &(fv_value){.place.file = name});
}

static const fv_value *given_text(fv_report *report, const char *name, const char *text)
{
    fv_arena *arena = report->arena;
    return text ? fv_value_new_text(arena, &(fv_value){.place.file = name},
                                    fv_arena_take(arena, g_strdup(text)))
                : NULL;
}

static void add_settings(fv_report *report, fv_overrides *overrides, const char *plugin,
                         const char *const *settings)
{
    for (size_t i = settings ? g_strv_length((char **)settings) : 0; i-- > 0;) {
        g_auto(GStrv) parts = g_strsplit(settings[i], "=", 2);
        if (!parts[0] || !parts[1]) {
            fv_report_error(report, (fv_place){.file = "--set"},
                            "'%s' has no value; write PROPERTY=VALUE", settings[i]);
            continue;
        }
        g_autofree char *target = g_strconcat(plugin, ".", parts[0], NULL);
        fv_overrides_add(overrides, target, parts[1]);
    }
}

static const fv_graph *read_graph(fv_harness *harness, const fv_value *step,
                                  const fv_harness_options *options)
{
    fv_report *report = harness->report;
    const char *name = step->kind == FV_VALUE_MAP && step->count ? step->keys[0]->text : step->text;
    const fv_plugin *plugin = fv_registry_find(harness->registry, name);
    if (plugin && (plugin->flags & FV_APPLICATION))
        fv_report_error(report, step->place,
                        "'%s' is an application's end of a stream; test it with a manager", name);
    const bool first = options->as_source || (plugin && (plugin->flags & FV_SOURCE));
    fv_value *list = fv_value_new(report->arena, FV_VALUE_LIST, step, first ? 1 : 2);
    list->items[0] = fv_value_new_text(report->arena, step, stand_in.name);
    list->items[list->count - 1] = step;

    g_autoptr(fv_overrides) overrides = fv_overrides_new(report);
    if (plugin)
        add_settings(report, overrides, name, options->settings);
    fv_scope scope = {.report = report, .overrides = overrides, .stream = "test"};
    struct fv_device_choice device = {.kind = FV_DEVICE_CPU};
    fv_device_read(report, given_text(report, "--device", options->device), &device);

    fv_graph *graph = FV_ARENA_NEW(report->arena, fv_graph, 1);
    *graph = (fv_graph){.name = scope.stream, .place = step->place};
    g_ptr_array_add(harness->pipeline->graphs, graph);
    g_autoptr(GPtrArray) steps = fv_steps_read(&scope, harness->registry, list, device);
    fv_graph_wire(report, graph, steps);
    fv_graph_check_dataflow(report, harness->registry, graph);
    fv_pipeline_check_outputs(report, harness->pipeline);
    if (graph->step_count < list->count && report->error_count == 0)
        fv_report_error(report, step->place, "the step is left out; remove 'enabled'");
    return graph;
}

static fv_status load(fv_harness *harness, const char *step, const fv_harness_options *options)
{
    fv_report *report = harness->report = fv_report_new();
    harness->registry = fv_registry_new(report, given_text(report, "library", options->library));
    g_ptr_array_add(harness->registry->plugins, (void *)&stand_in);
    harness->pipeline = g_atomic_rc_box_new0(fv_pipeline);
    *harness->pipeline = (fv_pipeline){.arena = fv_arena_ref(report->arena),
                                       .graphs = g_ptr_array_new(),
                                       .files = fv_file_guard_new()};

    const fv_value *written = fv_harness_parse(report, "step", step);
    const fv_graph *graph = written ? read_graph(harness, written, options) : NULL;
    FV_TRY(fv_report_conclude(report));
    if (!graph)
        return fv_fail(FV_INVALID, "no step was given");
    harness->node =
        fv_node_new(harness->pipeline, graph, graph->steps[graph->step_count - 1], NULL);
    return FV_OK;
}

fv_status fv_harness_load(const char *step, const fv_harness_options *options, fv_harness **harness)
{
    *harness = NULL;
    fv_harness_options own;
    FV_TRY(fv_copy_sized(&own, sizeof own, options));
    *harness = g_new0(fv_harness, 1);
    const fv_status status = load(*harness, step, &own);
    if (status != FV_OK)
        g_clear_pointer(harness, fv_harness_free);
    return status;
}
