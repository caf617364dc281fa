/* A dry run of each model on a grey frame, with the steps that read it, to find what only the
 * model's own tensors can show. */
#include "data/image.h"
#include "graph/node.h"
#include "model/model.h"
#include "model/store.h"

#include <fovea/fovea.h>

#include <string.h>

enum {
    WIDTH = 640,
    HEIGHT = 480,
};

static fv_status grey_packet(const char *stream, fv_packet **packet)
{
    const fv_image_info info = {.format = FV_GRAY8, .width = WIDTH, .height = HEIGHT};
    fv_image *image;
    fv_pixels pixels;
    FV_TRY(fv_image_new(&info, &image, &pixels));
    memset(pixels.planes[0].data, 128, pixels.planes[0].stride * info.height);
    *packet = fv_packet_new(stream);
    fv_packet_set_index(*packet, 0);
    fv_packet_set_source_image(*packet, image);
    return FV_OK;
}

static bool only_reads_tensors(const fv_step *step, const fv_model *model)
{
    if (step->plugin->needs & (fv_model_decoder(model) ? FV_UNDECODED : FV_DECODABLE))
        return false; /* it is there for another model */
    bool has_model = false;
    for (size_t i = 0; i < step->plugin->properties.count; i++)
        has_model |= step->cards[i] != NULL;
    return step->sound && (step->plugin->needs & FV_TENSORS) && !(step->plugin->flags & FV_SINK) &&
           !has_model;
}

static fv_status try_reader(const fv_pipeline *pipeline, const fv_graph *graph, fv_step *step,
                            fv_packet *packet)
{
    const fv_plugin *plugin = step->plugin;
    fv_node *node = fv_node_new((fv_pipeline *)pipeline, graph, step, NULL);
    fv_status status = fv_node_start(node);
    /* Directly, so that the message is the plugin's own and the frame's events don't matter. */
    if (status == FV_OK)
        status = plugin->process(node, node->state, packet);
    fv_node_stop(node);
    fv_node_free(node);
    return status == FV_SKIP || status == FV_END ? FV_OK : status;
}

static bool takes_tensors_of(const fv_step *step, const fv_step *maker)
{
    bool takes = !step->tensor_steps;
    for (const fv_step **each = step->tensor_steps; each && *each; each++)
        takes |= *each == maker;
    return takes;
}

/* A model that is fed tensors can be tried if it has only those, and its weights. */
static bool can_be_fed(const fv_step *step)
{
    bool can = step->sound && step->input_count == 1 && step->tensor_steps &&
               !step->tensor_steps[1] && step->device == FV_CPU;
    for (size_t i = 0; can && i < step->plugin->properties.count; i++) {
        g_autofree char *weights = step->cards[i] ? fv_store_find(step->cards[i]) : NULL;
        can = weights || !step->cards[i];
    }
    return can;
}

/* The first reader on each branch, since that uses the tensors up; and so on along a chain of
 * models. */
static fv_status try_readers(const fv_pipeline *pipeline, const fv_graph *graph,
                             const fv_step *maker, const fv_step *from, const fv_packet *packet)
{
    for (size_t i = from->index + 1; i < graph->step_count; i++) {
        fv_step *step = graph->steps[i];
        if (step->inputs[0] != from)
            continue;
        g_autoptr(fv_packet) copy = fv_packet_copy(packet);
        const bool takes = takes_tensors_of(step, maker);
        if (takes && step->consumes_tensors) {
            if (can_be_fed(step))
                FV_TRY(try_reader(pipeline, graph, step, copy));
            if (can_be_fed(step) && fv_packet_inference_count(copy))
                FV_TRY(try_readers(pipeline, graph, step, step, copy));
        } else if (takes && only_reads_tensors(step, fv_packet_inference(packet, 0)->model)) {
            FV_TRY(try_reader(pipeline, graph, step, copy));
        } else {
            FV_TRY(try_readers(pipeline, graph, maker, step, copy));
        }
    }
    return FV_OK;
}

static fv_status try_model(const fv_pipeline *pipeline, const fv_graph *graph, const fv_step *step,
                           fv_model *model)
{
    FV_TRY(fv_model_load(model, NULL));
    if (step->consumes_tensors)
        return FV_OK; /* it is tried after the model before it */
    g_autoptr(fv_packet) packet = NULL;
    FV_TRY(grey_packet(graph->name, &packet));
    fv_region whole = {
        .struct_size = sizeof whole, .image = packet->source, .to_source = fv_transform_identity()};
    /* Some steps read only what a model made of an object's crop. */
    if (!fv_value_is_blank(fv_value_get(step->settings, "objects"))) {
        fv_object *object = fv_packet_add_object(packet, "");
        object->box = (fv_box){0, 0, WIDTH, HEIGHT};
        whole.parent = object->id;
    }
    const fv_inference *inference;
    const fv_status status = fv_model_run(model, &whole, 1, &inference);
    /* An application may send it tensors instead. */
    if (status != FV_OK)
        return graph->steps[0]->plugin->flags & FV_APPLICATION ? FV_OK : status;
    fv_packet_add_inference(packet, inference);
    return try_readers(pipeline, graph, step, step, packet);
}

static void try_step(fv_report *report, const fv_pipeline *pipeline, const fv_graph *graph,
                     const fv_step *step, GHashTable *tried)
{
    for (size_t i = 0; step->sound && i < step->plugin->properties.count; i++) {
        const fv_card *card = step->cards[i];
        if (!card)
            continue;
        const fv_place place = fv_step_place(step, step->plugin->properties.items[i].name);
        g_autofree char *weights = fv_store_find(card);
        /* The copies of a stream would all give the same answer. */
        if (!g_hash_table_add(tried,
                              g_strdup_printf("%d:%d %s", step->place.line, step->place.column,
                                              weights ? weights : card->name)))
            continue;
        if (!weights) {
            fv_log_once(FV_LOG_INFO,
                        "'%s' was not tried, since its weights have not been downloaded yet",
                        card->name);
            continue;
        }
        fv_model *model = fv_model_new(card, pipeline->arena);
        if (try_model(pipeline, graph, step, model) != FV_OK)
            fv_report_error(report, place, "%s", fv_error_message());
        fv_model_unref(model);
    }
}

fv_status fv_pipeline_try_models(const fv_pipeline *pipeline)
{
    g_autoptr(fv_report) report = fv_report_new();
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < pipeline->graphs->len; i++) {
        const fv_graph *graph = pipeline->graphs->pdata[i];
        for (size_t j = 0; j < graph->step_count; j++)
            try_step(report, pipeline, graph, graph->steps[j], tried);
    }
    return fv_report_conclude(report);
}
