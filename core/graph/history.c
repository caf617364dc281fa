#include "graph/history.h"

#include "data/packet.h"
#include "data/tensor.h"
#include "model/model.h"

#include <fovea/coverage.h>

#include <string.h>

static bool hides_things(const fv_graph *graph)
{
    for (size_t i = 0; i < graph->step_count; i++) {
        if (graph->steps[i]->plugin->flags & FV_REPLACES_SOURCE)
            return true;
    }
    return false;
}

bool fv_step_reads_card(const fv_step *step, const fv_card *card)
{
    const uint32_t needs = step->plugin->needs;
    if (needs & (FV_DECODABLE | FV_UNDECODED))
        return needs & (card->decoder ? FV_DECODABLE : FV_UNDECODED);
    return needs & FV_TENSORS;
}

bool fv_step_reads(const fv_step *step, const fv_inference *inference)
{
    for (const fv_step **maker = step->tensor_steps; maker && *maker; maker++) {
        if (g_strcmp0((*maker)->name, inference->step) == 0)
            return true;
    }
    return !step->tensor_steps || !inference->step;
}

static void add_region(fv_search *search, const fv_card *card, const fv_polygon *polygon)
{
    g_array_append_vals(search->regions, &(struct fv_searched_region){card, *polygon}, 1);
}

/* A model that was fed tensors saw the frame only if they are as large as it. */
static void add_inference(fv_search *search, const fv_packet *packet, const fv_inference *inference)
{
    const fv_polygon *footprint = fv_inference_footprint(inference);
    const fv_polygon frame = fv_polygon_of_image(packet->source);
    const fv_box bounds = fv_polygon_bounds(&frame);
    if (footprint || (bounds.x1 == inference->content.x1 && bounds.y1 == inference->content.y1))
        add_region(search, fv_model_card(inference->model), footprint ? footprint : &frame);
}

/* The regions are taken now, since the step may use up the tensors or change the image. */
void fv_history_before(const fv_graph *graph, const fv_step *step, fv_packet *packet)
{
    if (!(step->plugin->makes & FV_OBJECTS) || !hides_things(graph))
        return;
    fv_search *search = packet->open_search = fv_search_new(step);
    search->earlier_ids = *packet->last_id;
    add_region(search, NULL, &packet->current.visible);
    const fv_inference *inference;
    for (size_t i = 0; (inference = fv_packet_inference(packet, i)); i++) {
        if (inference->model && fv_step_reads(step, inference) &&
            fv_step_reads_card(step, fv_model_card(inference->model)))
            add_inference(search, packet, inference);
    }
}

void fv_history_after(const fv_step *step, fv_packet *packet, fv_status status)
{
    packet->times_hidden += status <= FV_SKIP && (step->plugin->flags & FV_REPLACES_SOURCE);
    fv_search *search = g_steal_pointer(&packet->open_search);
    if (!search)
        return;
    if (packet->source) {
        search->width = fv_image_describe(packet->source)->width;
        search->height = fv_image_describe(packet->source)->height;
    }
    if (step->input_count == 0)
        add_region(search, NULL, &packet->current.visible);
    if (status != FV_OK || packet->frame.skipped || packet->frame.error)
        g_array_set_size(search->regions, 0);
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        if (object->id > search->earlier_ids)
            fv_search_add_detection(search, (fv_detection){object->label, object->box, object->id});
    }
    g_ptr_array_add(packet->searches, search);
}

fv_status fv_history_black_out(fv_packet *packet)
{
    const fv_image_info *old = fv_image_describe(packet->source);
    const fv_image_info info = {.format = FV_BGR, .width = old->width, .height = old->height};
    fv_image *black;
    fv_pixels pixels;
    if (fv_image_new(&info, &black, &pixels) != FV_OK)
        return FV_FAILED;
    memset(pixels.planes[0].data, 0, (size_t)pixels.planes[0].stride * info.height);
    fv_packet_set_source_image(packet, black);
    fv_packet_mark_hidden(packet, &(fv_rect){0, 0, FV_MAX_IMAGE_SIDE, FV_MAX_IMAGE_SIDE}, 1, NULL);
    return FV_OK;
}
