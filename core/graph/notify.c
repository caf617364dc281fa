/* What a step that notifies may ask about the rest of its stream. */
#include "data/packet.h"
#include "graph/declared.h"
#include "graph/node.h"

#include <fovea/notify.h>

static bool hides(const fv_step *step)
{
    return step->plugin && (step->plugin->flags & FV_REPLACES_SOURCE);
}

const char *fv_node_missed_hider(const fv_node *node)
{
    /* A join takes the image of the input that has hidden the most. */
    const fv_graph *graph = node->graph;
    g_autofree size_t *hidden = g_new0(size_t, graph->step_count);
    g_autofree const fv_step **image_from = g_new0(const fv_step *, graph->step_count);
    for (size_t i = 0; i < graph->step_count; i++) {
        const fv_step *step = graph->steps[i];
        for (size_t j = 0; j < step->input_count; j++) {
            if (j == 0 || hidden[step->inputs[j]->index] > hidden[i]) {
                image_from[i] = step->inputs[j];
                hidden[i] = hidden[step->inputs[j]->index];
            }
        }
        hidden[i] += hides(step);
    }
    const fv_step *on_path = node->step;
    for (size_t i = graph->step_count; i-- > 0;) {
        if (graph->steps[i] == on_path)
            on_path = image_from[i];
        else if (hides(graph->steps[i]))
            return graph->steps[i]->name;
    }
    return NULL;
}

bool fv_node_may_show(const fv_node *node, const fv_packet *packet)
{
    uint32_t hiders = 0;
    for (size_t i = 0; i < node->graph->step_count; i++)
        hiders += hides(node->graph->steps[i]);
    return packet->times_hidden >= hiders;
}

int64_t *fv_node_totals(fv_node *node)
{
    return node->totals;
}

void fv_node_declare_event(fv_node *node, const fv_event *event, const fv_texts *objects)
{
    if (!node->pipeline)
        fv_step_declare(node->step, event, objects);
}

const fv_event *const *fv_node_declared_events(const fv_node *node)
{
    return fv_step_declared(node->step);
}
