#include "graph/node.h"

#include <fovea/coded.h>

/* Coded video runs ahead of the frames, and includes the dropped ones. So it is too late to find
 * out from a frame that a step paints on it. */
static bool may_change_image(const fv_step *step)
{
    const fv_plugin *plugin = step->plugin;
    return plugin && step->input_count > 0 &&
           (step->shows_tensors || !(plugin->flags & (FV_SINK | FV_KEEPS_IMAGE)));
}

static const fv_step *find_hider(const fv_graph *graph)
{
    for (size_t i = 0; i < graph->step_count; i++) {
        const fv_step *step = graph->steps[i];
        if (step->plugin && (step->plugin->flags & FV_REPLACES_SOURCE))
            return step;
    }
    return NULL;
}

static const fv_step *find_painter(const fv_graph *graph, const fv_step *recorder)
{
    g_autofree bool *earlier = g_new0(bool, graph->step_count);
    for (size_t i = recorder->index + 1; i-- > 0;) {
        const fv_step *step = graph->steps[i];
        if (earlier[i] && may_change_image(step))
            return step;
        for (size_t j = 0; (earlier[i] || step == recorder) && j < step->input_count; j++)
            earlier[step->inputs[j]->index] = true;
    }
    return NULL;
}

const char *fv_node_want_coded(fv_node *node, bool of_source)
{
    const fv_step *obstacle = find_hider(node->graph);
    if (!obstacle && !of_source)
        obstacle = find_painter(node->graph, node->step);
    if (!node->pipeline && !obstacle)
        node->graph->steps[0]->gives_coded = true;
    return obstacle ? obstacle->name : NULL;
}

/* A served stream may be given a recorder while it runs, and passing the video on costs little. */
bool fv_node_coded_is_wanted(const fv_node *node)
{
    return node->step->gives_coded || (node->keeps_outputs && !find_hider(node->graph));
}
