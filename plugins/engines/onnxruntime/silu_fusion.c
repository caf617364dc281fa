#include "engines/onnxruntime/fusions.h"
#include "engines/onnxruntime/graph.h"
#include "engines/onnxruntime/silu.h"

#define QUANTISED_DOMAIN "com.microsoft"

enum {
    TRIPLE = 3, /* a quantised input is a tensor, its scale and its zero point */
    SIGMOID_INPUTS = TRIPLE + 2,
    PRODUCT_INPUTS = 2 * TRIPLE + 2,
};

struct pair {
    Onnx__NodeProto *sigmoid, *product;
    bool quantised;
};

static bool is_gate(GHashTable *values, const Onnx__NodeProto *product, size_t side,
                    const char *domain)
{
    const struct onnx_value *gate = onnx_input(values, product, side);
    const struct onnx_value *x = onnx_input(values, product, 1 - side);
    return gate->consumers == 1 && onnx_is_node(gate->producer, "", "Sigmoid") &&
           gate->producer->n_input == 1 && onnx_input(values, gate->producer, 0) == x &&
           onnx_is_node(x->producer, domain, "Conv");
}

/* Whether a quantised product's factor `side` is the sigmoid of the other, coded as that has it. */
static bool is_quantised_gate(GHashTable *values, const Onnx__NodeProto *product, size_t side)
{
    const size_t gate_at = TRIPLE * side, x_at = TRIPLE - gate_at;
    const struct onnx_value *gate = onnx_input(values, product, gate_at);
    bool fits = product->n_input == PRODUCT_INPUTS && gate->consumers == 1 &&
                onnx_is_node(gate->producer, QUANTISED_DOMAIN, "QLinearSigmoid") &&
                gate->producer->n_input == SIGMOID_INPUTS;
    const size_t sigmoids_inputs[] = {x_at, x_at + 1, x_at + 2, gate_at + 1, gate_at + 2};
    for (size_t i = 0; fits && i < G_N_ELEMENTS(sigmoids_inputs); i++)
        fits = onnx_input(values, gate->producer, i) ==
               onnx_input(values, product, sigmoids_inputs[i]);
    const size_t zero_points[] = {2, 5, 7};
    for (size_t i = 0; fits && i < G_N_ELEMENTS(zero_points); i++) {
        const Onnx__TensorProto *zero = onnx_input(values, product, zero_points[i])->initializer;
        fits = zero && zero->data_type == ONNX__TENSOR_PROTO__DATA_TYPE__UINT8;
    }
    return fits;
}

/* The quantised ones, and those after the convolutions of `domain`. */
static GArray *find_pairs(const Onnx__GraphProto *graph, const char *domain)
{
    g_autoptr(GHashTable) values = onnx_index_values(graph);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct pair));
    for (size_t i = 0; i < graph->n_node; i++) {
        Onnx__NodeProto *node = graph->node[i];
        const bool quantised = onnx_is_node(node, QUANTISED_DOMAIN, "QLinearMul");
        for (size_t side = 0; side < 2 && (quantised || onnx_is_node(node, "", "Mul")); side++) {
            if (quantised ? !is_quantised_gate(values, node, side)
                          : !is_gate(values, node, side, domain))
                continue;
            const struct onnx_value *gate =
                onnx_input(values, node, quantised ? TRIPLE * side : side);
            g_array_append_vals(pairs, &(struct pair){gate->producer, node, quantised}, 1);
            break;
        }
    }
    return pairs;
}

bool onnx_can_fuse_silu(const Onnx__GraphProto *graph)
{
    for (size_t i = 0; i < graph->n_initializer; i++) {
        if (graph->initializer[i]->data_location != ONNX__TENSOR_PROTO__DATA_LOCATION__DEFAULT)
            return false;
    }
    g_autoptr(GArray) pairs = find_pairs(graph, "");
    return pairs->len > 0;
}

bool onnx_fuse_silu(onnx_file *file)
{
    Onnx__ModelProto *model = file->model;
    g_autoptr(GArray) pairs = find_pairs(model->graph, BLOCKED_DOMAIN);
    if (pairs->len == 0)
        return false;
    g_autoptr(GHashTable) sigmoids = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < pairs->len; i++) {
        const struct pair pair = g_array_index(pairs, struct pair, i);
        Onnx__NodeProto *node = pair.product;
        /* The sigmoid's inputs and, if quantised, the scale and zero point of the product. */
        char *inputs[SIGMOID_INPUTS + 2];
        size_t count = 0;
        for (; count < pair.sigmoid->n_input; count++)
            inputs[count] = pair.sigmoid->input[count];
        for (size_t input = 2 * TRIPLE; pair.quantised && input < PRODUCT_INPUTS; input++)
            inputs[count++] = node->input[input];
        node->input = onnx_keep(file, inputs, count * sizeof *inputs);
        node->n_input = count;
        node->n_attribute = 0;
        node->op_type = pair.quantised ? QUANTISED_SILU_NAME : SILU_NAME;
        node->domain = SILU_DOMAIN;
        g_hash_table_add(sigmoids, pair.sigmoid);
    }
    onnx_remove_nodes(model->graph, sigmoids);

    Onnx__OperatorSetIdProto operators = ONNX__OPERATOR_SET_ID_PROTO__INIT;
    operators.domain = SILU_DOMAIN;
    operators.has_version = true;
    operators.version = 1;
    model->opset_import = onnx_append(file, model->opset_import, &model->n_opset_import,
                                      onnx_keep(file, &operators, sizeof operators));
    return true;
}
