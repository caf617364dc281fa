/* Weights are only given a Cast, which the runtime folds as it loads. */
#include "engines/onnxruntime/half.h"

#include "engines/onnxruntime/graph.h"

#include <fovea/property.h>

#include <math.h>
#include <string.h>

#define LARGEST_HALF 65504.0f

/* The CUDA provider has each in float16. Their outputs are of their first input's type. */
#define PRODUCTS "Conv", "ConvTranspose", "Gemm", "MatMul"
#define ALL_INPUTS_ALIKE                                                                           \
    PRODUCTS, "Add", "Sub", "Mul", "Div", "Sum", "Concat", "PRelu", "Clip", "BatchNormalization"
#define FIRST_INPUT_ALONE                                                                          \
    "Relu", "LeakyRelu", "Elu", "Sigmoid", "HardSigmoid", "HardSwish", "Tanh", "Erf", "Softmax",   \
        "MaxPool", "AveragePool", "GlobalAveragePool", "Resize", "Upsample", "Reshape",            \
        "Transpose", "Slice", "Split", "Flatten", "Squeeze", "Unsqueeze", "Identity",              \
        "DepthToSpace", "SpaceToDepth"

struct conversion {
    onnx_file *file;
    GHashTable *values;
    GHashTable *halves;   /* the name of each value's twin in float16 */
    GHashTable *computed; /* the values whose twin is the original, and which are cast from it */
    GPtrArray *nodes;
};

static bool is_one_of(const Onnx__NodeProto *node, const char *const *types)
{
    return node->op_type && g_strv_contains(types, node->op_type) &&
           onnx_is_node(node, "", node->op_type);
}

static size_t count_converted_inputs(const Onnx__NodeProto *node)
{
    if (is_one_of(node, FV_CHOICES(ALL_INPUTS_ALIKE)))
        return node->n_input;
    const bool has_indices = onnx_is_node(node, "", "MaxPool") && node->n_output > 1;
    return is_one_of(node, FV_CHOICES(FIRST_INPUT_ALONE)) && node->n_input && !has_indices;
}

static bool fits_in_half(const Onnx__TensorProto *tensor)
{
    bool fits = true;
    for (size_t i = 0; i < tensor->n_float_data; i++)
        fits &= fabsf(tensor->float_data[i]) <= LARGEST_HALF;
    for (size_t at = 0; at + sizeof(float) <= tensor->raw_data.len; at += sizeof(float)) {
        float number;
        memcpy(&number, tensor->raw_data.data + at, sizeof number);
        fits &= fabsf(number) <= LARGEST_HALF;
    }
    return fits;
}

/* A product is known to be of float32 by its weights, and any other layer by being fed by one that
 * has been converted. */
static bool can_convert(const struct conversion *self, const Onnx__NodeProto *node)
{
    bool known = false;
    for (size_t i = 0; i < count_converted_inputs(node); i++) {
        const Onnx__TensorProto *constant = onnx_constant(onnx_input(self->values, node, i));
        if (constant && (constant->data_type != ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT ||
                         !fits_in_half(constant)))
            return false;
        known |= g_hash_table_contains(self->computed, node->input[i]) ||
                 (constant && is_one_of(node, FV_CHOICES(PRODUCTS)));
    }
    const bool is_square = onnx_is_node(node, "", "Mul") && node->n_input == 2 &&
                           strcmp(node->input[0], node->input[1]) == 0;
    return known && !is_square;
}

/* The products, and the nodes that feed one. A graph's nodes are in the order that they run in. */
static GHashTable *find_body(const struct conversion *self, const Onnx__GraphProto *graph)
{
    GHashTable *body = g_hash_table_new(NULL, NULL);
    for (size_t i = graph->n_node; i-- > 0;) {
        Onnx__NodeProto *node = graph->node[i];
        if (!is_one_of(node, FV_CHOICES(PRODUCTS)) && !g_hash_table_contains(body, node))
            continue;
        g_hash_table_add(body, node);
        for (size_t j = 0; j < node->n_input; j++)
            g_hash_table_add(body, onnx_input(self->values, node, j)->producer);
    }
    return body;
}

static void add_cast(const struct conversion *self, char *from, char *to, int64_t type)
{
    Onnx__AttributeProto attribute = ONNX__ATTRIBUTE_PROTO__INIT;
    attribute.name = "to";
    attribute.has_type = attribute.has_i = true;
    attribute.type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT;
    attribute.i = type;
    Onnx__NodeProto cast = ONNX__NODE_PROTO__INIT;
    cast.op_type = "Cast";
    cast.input = onnx_append(self->file, NULL, &cast.n_input, from);
    cast.output = onnx_append(self->file, NULL, &cast.n_output, to);
    cast.attribute = onnx_append(self->file, NULL, &cast.n_attribute,
                                 onnx_keep(self->file, &attribute, sizeof attribute));
    g_ptr_array_add(self->nodes, onnx_keep(self->file, &cast, sizeof cast));
}

static char *name_twin(const struct conversion *self, char *name)
{
    char *twin = onnx_keep_text(self->file, "%s.fovea.half", name);
    g_hash_table_insert(self->halves, name, twin);
    return twin;
}

static void convert(const struct conversion *self, Onnx__NodeProto *node)
{
    for (size_t i = 0; i < count_converted_inputs(node); i++) {
        char *name = node->input[i], *twin = g_hash_table_lookup(self->halves, name);
        if (*name && !twin)
            add_cast(self, name, twin = name_twin(self, name),
                     ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT16);
        node->input[i] = twin ? twin : name;
    }
    g_ptr_array_add(self->nodes, node);
    for (size_t i = 0; i < node->n_output; i++) {
        char *name = node->output[i];
        if (!*name)
            continue;
        g_hash_table_add(self->computed, name);
        node->output[i] = name_twin(self, name);
        add_cast(self, node->output[i], name, ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT);
    }
}

static void remove_unread_casts(const struct conversion *self, Onnx__GraphProto *graph)
{
    g_autoptr(GHashTable) values = onnx_index_values(graph);
    g_autoptr(GHashTable) unread = g_hash_table_new(NULL, NULL);
    GHashTableIter walk;
    g_hash_table_iter_init(&walk, self->computed);
    for (void *name; g_hash_table_iter_next(&walk, &name, NULL);) {
        const struct onnx_value *value = g_hash_table_lookup(values, name);
        if (value->consumers == 0)
            g_hash_table_add(unread, value->producer);
    }
    onnx_remove_nodes(graph, unread);
}

bool onnx_convert_to_half(onnx_file *file)
{
    Onnx__GraphProto *graph = file->model->graph;
    if (onnx_has_subgraphs(graph))
        return false;
    g_autoptr(GHashTable) values = onnx_index_values(graph);
    g_autoptr(GHashTable) halves = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) computed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    const struct conversion self = {file, values, halves, computed, nodes};
    g_autoptr(GHashTable) body = find_body(&self, graph);
    for (size_t i = 0; i < graph->n_node; i++) {
        Onnx__NodeProto *node = graph->node[i];
        /* It reads no numbers, and so needs no copy in float32. */
        if (onnx_is_node(node, "", "Shape") && node->n_input == 1 &&
            g_hash_table_contains(computed, node->input[0]))
            node->input[0] = g_hash_table_lookup(halves, node->input[0]);
        if (g_hash_table_contains(body, node) && can_convert(&self, node))
            convert(&self, node);
        else
            g_ptr_array_add(nodes, node);
    }
    if (g_hash_table_size(computed) == 0)
        return false;
    graph->node = onnx_keep(file, nodes->pdata, nodes->len * sizeof(void *));
    graph->n_node = nodes->len;
    remove_unread_casts(&self, graph);
    return true;
}
