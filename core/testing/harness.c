#include "testing/harness.h"
#include "base/document.h"
#include "data/tensor.h"
#include "graph/build.h"
#include "graph/outputs.h"
#include "model/model.h"
#include <string.h>

/* Stands for whatever steps would come before. It is never called. */
static const fv_plugin upstream = {
    .name = "harness",
    .makes = UINT32_MAX,
    .flags = FV_SOURCE,
};

/* The step goes through the stages that a pipeline file's streams go through. */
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
    list->items[0] = fv_value_new_text(report->arena, step, upstream.name);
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
    fv_device_settle(report, steps);
    fv_pipeline_check_outputs(report, harness->pipeline);
    if (graph->step_count < list->count && report->error_count == 0)
        fv_report_error(report, step->place, "the step is left out; remove 'enabled'");
    return graph;
}

static fv_status load(fv_harness *harness, const char *step, const fv_harness_options *options)
{
    fv_report *report = harness->report = fv_report_new();
    harness->registry = fv_registry_new(report, given_text(report, "library", options->library));
    g_ptr_array_add(harness->registry->plugins, (void *)&upstream);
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

/* Does for one node what a stream does for all of its own. */

#define FRAME_SECONDS 0.04

/* The node, with its waits made instant on the calling thread. */
static fv_node *enter(const fv_harness *harness)
{
    harness->node->hurried_thread = harness->real_clock ? NULL : g_thread_self();
    return harness->node;
}

fv_status fv_harness_start(fv_harness *harness)
{
    fv_node *node = enter(harness);
    if (node->step->device != FV_CPU)
        FV_TRY(fv_queue_new(node->step->device, &node->queue));
    return fv_node_start(node);
}

fv_status fv_harness_new(const char *step, const fv_harness_options *options, fv_harness **result)
{
    *result = NULL;
    g_autoptr(fv_harness) harness = NULL;
    FV_TRY(fv_harness_load(step, options, &harness));
    FV_TRY(fv_harness_start(harness));
    *result = g_steal_pointer(&harness);
    return FV_OK;
}

void fv_harness_free(fv_harness *harness)
{
    if (!harness)
        return;
    if (harness->node) {
        fv_node_stop(enter(harness));
        fv_node_free(harness->node);
    }
    g_queue_clear_full(&harness->finished, (GDestroyNotify)fv_packet_free);
    g_clear_pointer(&harness->models, g_hash_table_unref);
    fv_pipeline_unref(harness->pipeline);
    fv_registry_free(harness->registry);
    fv_report_free(harness->report);
    g_free(harness);
}

fv_status fv_harness_packet(fv_harness *harness, const fv_harness_frame *given, fv_packet **result)
{
    *result = NULL;
    fv_harness_frame frame;
    FV_TRY(fv_copy_sized(&frame, sizeof frame, given));
    fv_packet *packet = *result = fv_packet_new(harness->node->graph->name);
    packet->frame.skipped = frame.skipped || frame.frameless;
    if (frame.frameless)
        return FV_OK;
    fv_packet_set_index(packet, harness->next_index++);
    fv_packet_set_time(packet, (double)packet->frame.index * FRAME_SECONDS, FRAME_SECONDS);
    if (frame.image)
        fv_packet_set_source_image(packet, fv_image_ref(frame.image));
    if (frame.error)
        fv_packet_set_error(packet, frame.error);
    return FV_OK;
}

/* What tensors with a card but no weights keep alive. */
struct pretence {
    const fv_inference *copies;
    fv_model *model;
};

static void release_pretence(void *data)
{
    struct pretence *pretence = data;
    fv_inference_unref(pretence->copies);
    fv_model_unref(pretence->model);
    g_free(pretence);
}

static fv_status pretend_model(const fv_harness *harness, const char *output, fv_model **model)
{
    g_autoptr(fv_report) report = fv_report_new();
    const fv_value origin = {.place.file = "output"};
    fv_value *step = fv_value_new(report->arena, FV_VALUE_MAP, &origin, 1);
    step->keys[0] = fv_value_new_text(report->arena, &origin, "output");
    step->items[0] = fv_harness_parse(report, "output", output);
    const fv_card *card =
        fv_card_resolve(report, fv_value_new_text(report->arena, &origin, "harness.onnx"), step,
                        harness->registry->decoders, harness->registry->engines);
    FV_TRY(fv_report_conclude(report));
    /* The card points at a decoder in the harness's arena, which the packet may outlive. */
    if (card->decoder)
        ((fv_card *)card)->decoder = (const fv_decoder *)fv_arena_take(
            report->arena, g_memdup2(card->decoder, sizeof *card->decoder));
    *model = fv_model_new(card, report->arena);
    return FV_OK;
}

/* As in a stream, a card is one model for as long as the step runs, which may remember it. */
static fv_status share_model(fv_harness *harness, const char *output, fv_model **model)
{
    if (!harness->models)
        harness->models =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)fv_model_unref);
    fv_model *kept = g_hash_table_lookup(harness->models, output);
    if (!kept) {
        FV_TRY(pretend_model(harness, output, &kept));
        g_hash_table_insert(harness->models, g_strdup(output), kept);
    }
    *model = g_atomic_rc_box_acquire(kept);
    return FV_OK;
}

fv_status fv_harness_add_tensors(fv_harness *harness, fv_packet *packet,
                                 const fv_harness_tensors *tensors)
{
    fv_harness_tensors given;
    FV_TRY(fv_copy_sized(&given, sizeof given, tensors));
    const fv_image_info *image = packet->source ? fv_image_describe(packet->source) : NULL;
    const fv_rect whole = {0, 0, image ? image->width : given.input_width,
                           image ? image->height : given.input_height};
    const fv_rect input = {0, 0, given.input_width ? given.input_width : whole.width,
                           given.input_height ? given.input_height : whole.height};
    struct pretence *pretence = g_new0(struct pretence, 1);
    if (share_model(harness, given.output ? given.output : "{}", &pretence->model) != FV_OK ||
        fv_inference_from_tensors(given.tensors, given.tensor_count, &pretence->copies) != FV_OK) {
        release_pretence(pretence);
        return FV_INVALID;
    }
    fv_tensor *views;
    fv_inference *made = fv_inference_new(given.tensor_count, &views, release_pretence, pretence);
    for (size_t i = 0; i < given.tensor_count; i++)
        views[i] = pretence->copies->tensors[i];
    made->model = pretence->model;
    made->input_width = input.width;
    made->input_height = input.height;
    made->content = (fv_box){0, 0, (float)input.width, (float)input.height};
    if (image)
        made->to_source = fv_transform_between(input, whole);
    fv_packet_add_inference(packet, made);
    return FV_OK;
}

static fv_status process(fv_harness *harness, fv_packet *given)
{
    g_autoptr(fv_packet) packet = given;
    FV_TRY(harness->drained ? FV_END : fv_node_process(enter(harness), packet));
    g_queue_push_tail(&harness->finished, g_steal_pointer(&packet));
    return FV_OK;
}

fv_status fv_harness_push(fv_harness *harness, fv_packet *packet)
{
    const fv_step *step = harness->node->step;
    if (fv_harness_is_source(harness)) {
        fv_packet_free(packet);
        return fv_fail(FV_INVALID, "'%s' is a source, and takes no packets; pull them", step->name);
    }
    if (step->inputs[0]->keeps_image)
        fv_packet_keep_image(packet, step->inputs[0]->name);
    packet->frame.searched |= fv_packet_object_count(packet) > 0;
    return process(harness, packet);
}

static fv_status read_source(fv_harness *harness)
{
    FV_TRY(process(harness, fv_packet_new(harness->node->graph->name)));
    fv_packet *packet = g_queue_peek_tail(&harness->finished);
    fv_frame *frame = &packet->frame;
    if (packet->source || !frame->skipped) {
        frame->index = frame->index < 0 ? harness->next_index : frame->index;
        harness->next_index = frame->index + 1;
    }
    return FV_OK;
}

fv_status fv_harness_pull(fv_harness *harness, fv_packet **packet)
{
    *packet = NULL;
    if (fv_harness_is_source(harness))
        FV_TRY(read_source(harness));
    *packet = g_queue_pop_head(&harness->finished);
    return *packet ? FV_OK : FV_END;
}

fv_status fv_harness_drain(fv_harness *harness)
{
    if (harness->drained)
        return FV_OK;
    fv_status status = FV_OK;
    if (!fv_harness_is_source(harness)) {
        fv_packet *last = fv_packet_new(harness->node->graph->name);
        last->frame.skipped = last->frame.last = true;
        status = process(harness, last);
    }
    harness->drained = true;
    if (status != FV_FAILED)
        status = fv_node_drain(enter(harness));
    return status == FV_END ? FV_OK : status;
}

void fv_harness_interrupt(fv_harness *harness)
{
    fv_node_interrupt(harness->node);
}

double fv_harness_waited(const fv_harness *harness)
{
    return harness->node->seconds_hurried;
}
