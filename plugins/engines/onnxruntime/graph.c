#include "engines/onnxruntime/graph.h"

#include <string.h>

enum {
    MAX_CHANNELS = 4,
};

static struct onnx_value *value_named(GHashTable *values, char *name)
{
    name = name ? name : "";
    struct onnx_value *value = g_hash_table_lookup(values, name);
    if (!value) {
        value = g_new0(struct onnx_value, 1);
        value->name = name;
        g_hash_table_insert(values, name, value);
    }
    return value;
}

struct onnx_value *onnx_input(GHashTable *values, const Onnx__NodeProto *node, size_t index)
{
    return value_named(values, index < node->n_input ? node->input[index] : NULL);
}

GHashTable *onnx_index_values(const Onnx__GraphProto *graph)
{
    GHashTable *values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (size_t i = 0; i < graph->n_output; i++)
        value_named(values, graph->output[i]->name)->consumers++;
    for (size_t i = 0; i < graph->n_initializer; i++)
        value_named(values, graph->initializer[i]->name)->initializer = graph->initializer[i];
    for (size_t i = 0; i < graph->n_node; i++) {
        Onnx__NodeProto *node = graph->node[i];
        for (size_t j = 0; j < node->n_input; j++)
            value_named(values, node->input[j])->consumers++;
        for (size_t j = 0; j < node->n_output; j++)
            value_named(values, node->output[j])->producer = node;
    }
    return values;
}

const Onnx__TensorProto *onnx_constant(const struct onnx_value *value)
{
    const Onnx__NodeProto *node = value->producer;
    return onnx_is_node(node, "", "Constant") && node->n_attribute == 1 ? node->attribute[0]->t
                                                                        : value->initializer;
}

bool onnx_has_subgraphs(const Onnx__GraphProto *graph)
{
    bool found = false;
    for (size_t i = 0; i < graph->n_node; i++) {
        for (size_t j = 0; j < graph->node[i]->n_attribute; j++)
            found |= graph->node[i]->attribute[j]->g || graph->node[i]->attribute[j]->n_graphs;
    }
    return found;
}

bool onnx_is_node(const Onnx__NodeProto *node, const char *domain, const char *type)
{
    return node && g_strcmp0(node->op_type, type) == 0 &&
           strcmp(node->domain ? node->domain : "", domain) == 0;
}

void onnx_remove_nodes(Onnx__GraphProto *graph, GHashTable *removed)
{
    size_t kept = 0;
    for (size_t i = 0; i < graph->n_node; i++) {
        if (!g_hash_table_contains(removed, graph->node[i]))
            graph->node[kept++] = graph->node[i];
    }
    graph->n_node = kept;
}

void onnx_forget_output_shapes(Onnx__GraphProto *graph)
{
    for (size_t i = 0; i < graph->n_output; i++) {
        if (onnx_shape(graph->output[i]))
            graph->output[i]->type->tensor_type->shape = NULL;
    }
}

bool onnx_make_dynamic(Onnx__GraphProto *graph)
{
    if (graph->n_input == 0)
        return false;
    const Onnx__TensorShapeProto *shape = onnx_shape(graph->input[0]);
    for (size_t axis = 1; shape && axis < shape->n_dim; axis++) {
        Onnx__TensorShapeProto__Dimension *dimension = shape->dim[axis];
        if (dimension->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE &&
            dimension->dim_value > MAX_CHANNELS)
            dimension->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE__NOT_SET;
    }
    graph->n_value_info = 0;
    /* An output's rank and first axis say whether the model takes a batch. */
    for (size_t i = 0; i < graph->n_output; i++) {
        shape = onnx_shape(graph->output[i]);
        for (size_t axis = 1; shape && axis < shape->n_dim; axis++)
            shape->dim[axis]->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE__NOT_SET;
    }
    return true;
}
