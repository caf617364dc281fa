/* What a step that notifies may ask about the rest of its stream. */
#include "data/packet.h"
#include "graph/declared.h"
#include "graph/node.h"

#include <fovea/notify.h>

/* For each step of the graph, whether the node's own descends from it. */
static bool *find_ancestors(const fv_node *node)
{
    bool *found = g_new0(bool, node->graph->step_count);
    for (size_t i = node->step->index + 1; i-- > 0;) {
        const fv_step *step = node->graph->steps[i];
        for (size_t j = 0; (found[i] || i == node->step->index) && j < step->input_count; j++)
            found[step->inputs[j]->index] = true;
    }
    return found;
}

static bool hides(const fv_step *step)
{
    return step->plugin && (step->plugin->flags & FV_REPLACES_SOURCE);
}

const char *fv_node_missed_hider(const fv_node *node)
{
    g_autofree bool *ancestors = find_ancestors(node);
    for (size_t i = 0; i < node->graph->step_count; i++) {
        if (hides(node->graph->steps[i]) && !ancestors[i])
            return node->graph->steps[i]->name;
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
