#include "model/fuse.h"

#include "model/nodes.h"
#include "model/silu_operator.h"

/* More field numbers from onnx.proto. */
enum {
    MODEL_OPERATOR_SET = 8,
    OPERATOR_SET_DOMAIN = 1,
    OPERATOR_SET_VERSION = 2,
    TENSOR_ELSEWHERE = 14,
};

/* Its convolutions take only float32. */
#define BLOCKED_DOMAIN "com.microsoft.nchwc"
#define QUANTISED_DOMAIN "com.microsoft"

enum {
    TYPE_UINT8 = 2,
    TRIPLE = 3, /* a quantised input is a tensor, its scale and its zero point */
};

struct pair {
    struct fv_field sigmoid, product;
    bool quantised;
};

static bool is_gate_of(GHashTable *flows, const struct fv_flow *gate, const struct fv_flow *x)
{
    return gate->readers == 1 && fv_is_onnx_node(gate->maker, "", "Sigmoid") &&
           fv_flow_into(flows, gate->maker, 0) == x;
}

/* Whether a quantised product's factor `side` is the sigmoid of the other, coded as that has it. */
static bool is_quantised_gate(GHashTable *flows, struct fv_field product, size_t side)
{
    const size_t gate_at = TRIPLE * side, x_at = TRIPLE - gate_at;
    const struct fv_flow *gate = fv_flow_into(flows, product, gate_at);
    bool fits =
        gate->readers == 1 && fv_is_onnx_node(gate->maker, QUANTISED_DOMAIN, "QLinearSigmoid");
    const size_t sigmoids_inputs[] = {x_at, x_at + 1, x_at + 2, gate_at + 1, gate_at + 2};
    for (size_t i = 0; fits && i < G_N_ELEMENTS(sigmoids_inputs); i++)
        fits =
            fv_flow_into(flows, gate->maker, i) == fv_flow_into(flows, product, sigmoids_inputs[i]);
    const size_t zero_points[] = {2, 5, 7};
    for (size_t i = 0; fits && i < G_N_ELEMENTS(zero_points); i++) {
        const struct fv_span zero = fv_flow_into(flows, product, zero_points[i])->constant;
        fits = fv_proto_find(zero, TENSOR_TYPE).value == TYPE_UINT8;
    }
    return fits;
}

/* The quantised ones, and those after the convolutions of `domain`. */
static GArray *find_pairs(struct fv_span model, const char *domain)
{
    struct fv_span graph = fv_proto_find(model, MODEL_GRAPH).content;
    g_autoptr(GHashTable) flows = fv_flows_list(graph);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct pair));
    for (struct fv_field node; fv_proto_next(&graph, &node);) {
        const bool quantised = fv_is_onnx_node(node, QUANTISED_DOMAIN, "QLinearMul");
        if (node.number != GRAPH_NODE || !(quantised || fv_is_onnx_node(node, "", "Mul")))
            continue;
        for (size_t i = 0; i < 2; i++) {
            const struct fv_flow *gate = fv_flow_into(flows, node, quantised ? TRIPLE * i : i);
            const struct fv_flow *x = fv_flow_into(flows, node, 1 - i);
            if (quantised ? is_quantised_gate(flows, node, i)
                          : is_gate_of(flows, gate, x) && fv_is_onnx_node(x->maker, domain, "Conv"))
                g_array_append_vals(pairs, &(struct pair){gate->maker, node, quantised}, 1);
        }
    }
    return pairs;
}

bool fv_can_fuse_silu(struct fv_span model)
{
    struct fv_span graph = fv_proto_find(model, MODEL_GRAPH).content;
    for (struct fv_field field; fv_proto_next(&graph, &field);) {
        if (field.number == GRAPH_CONSTANT && fv_proto_find(field.content, TENSOR_ELSEWHERE).value)
            return false;
    }
    g_autoptr(GArray) pairs = find_pairs(model, "");
    return pairs->len > 0;
}

bool fv_fuse_silu(GByteArray *model)
{
    const struct fv_span whole = {model->data, model->data + model->len};
    g_autoptr(GArray) pairs = find_pairs(whole, BLOCKED_DOMAIN);
    if (pairs->len == 0)
        return false;
    g_autoptr(GByteArray) graph = g_byte_array_new();
    for (guint i = 0; i < pairs->len; i++) {
        const struct pair pair = g_array_index(pairs, struct pair, i);
        g_autoptr(GByteArray) node = g_byte_array_new();
        /* Quantised, that is all five of the sigmoid's inputs, and the product's last two. */
        for (size_t input = 0; input < (pair.quantised ? 5 : 1); input++)
            fv_proto_copy(node, fv_proto_nth(pair.sigmoid.content, NODE_INPUT, input));
        for (size_t input = 6; pair.quantised && input < 8; input++)
            fv_proto_copy(node, fv_proto_nth(pair.product.content, NODE_INPUT, input));
        fv_proto_copy(node, fv_proto_find(pair.product.content, NODE_OUTPUT));
        fv_proto_append_text(node, NODE_TYPE,
                             pair.quantised ? FV_QUANTISED_SILU_NAME : FV_SILU_NAME);
        fv_proto_append_text(node, NODE_DOMAIN, FV_SILU_DOMAIN);
        fv_proto_append(graph, GRAPH_NODE, node->data, node->len);
        fv_proto_hide(pair.sigmoid);
        fv_proto_hide(pair.product);
    }
    fv_proto_append(model, MODEL_GRAPH, graph->data, graph->len);

    g_autoptr(GByteArray) operators = g_byte_array_new();
    fv_proto_append_text(operators, OPERATOR_SET_DOMAIN, FV_SILU_DOMAIN);
    fv_proto_append_number(operators, OPERATOR_SET_VERSION, 1);
    fv_proto_append(model, MODEL_OPERATOR_SET, operators->data, operators->len);
    return true;
}
