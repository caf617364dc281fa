/* Old nodes are hidden in place. New ones go in a second `graph` field at the end, which readers
 * merge with the first. */
#include "model/fuse.h"

#include "model/silu_operator.h"

#include <string.h>

/* More field numbers from onnx.proto. */
enum {
    MODEL_OPERATOR_SET = 8,
    OPERATOR_SET_DOMAIN = 1,
    OPERATOR_SET_VERSION = 2,
    GRAPH_NODE = 1,
    GRAPH_CONSTANT = 5,
    TENSOR_ELSEWHERE = 14,
    VALUE_NAME = 1,
    NODE_INPUT = 1,
    NODE_OUTPUT = 2,
    NODE_TYPE = 4,
    NODE_DOMAIN = 7,
};

/* Its convolutions take only float32. */
#define BLOCKED_DOMAIN "com.microsoft.nchwc"

struct value {
    struct fv_field maker; /* a node; its tag is NULL for an input or a constant */
    int32_t readers;
};

struct pair {
    struct fv_field sigmoid, product;
};

static bool says(struct fv_field node, uint64_t number, const char *text)
{
    const struct fv_span found = fv_proto_find(node.content, number).content;
    const size_t length = strlen(text);
    return (size_t)(found.end - found.at) == length &&
           (length == 0 || memcmp(found.at, text, length) == 0);
}

static bool is_node(struct fv_field node, const char *domain, const char *type)
{
    return says(node, NODE_TYPE, type) && says(node, NODE_DOMAIN, domain);
}

static struct value *value_named(GHashTable *values, struct fv_span name)
{
    g_autoptr(GBytes) key = g_bytes_new_static(name.at, name.end - name.at);
    struct value *value = g_hash_table_lookup(values, key);
    if (!value)
        g_hash_table_insert(values, g_steal_pointer(&key), value = g_new0(struct value, 1));
    return value;
}

static GHashTable *list_values(struct fv_span graph)
{
    GHashTable *values =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    for (struct fv_field field; fv_proto_next(&graph, &field);) {
        if (field.number == GRAPH_OUTPUT)
            value_named(values, fv_proto_find(field.content, VALUE_NAME).content)->readers++;
        struct fv_span node = field.content;
        for (struct fv_field end; field.number == GRAPH_NODE && fv_proto_next(&node, &end);) {
            if (end.number == NODE_INPUT)
                value_named(values, end.content)->readers++;
            else if (end.number == NODE_OUTPUT)
                value_named(values, end.content)->maker = field;
        }
    }
    return values;
}

static bool is_gate_of(GHashTable *values, const struct value *gate, const struct value *x)
{
    return gate->readers == 1 && is_node(gate->maker, "", "Sigmoid") &&
           value_named(values, fv_proto_find(gate->maker.content, NODE_INPUT).content) == x;
}

/* Those after the convolutions of `domain`. */
static GArray *find_pairs(struct fv_span model, const char *domain)
{
    struct fv_span graph = fv_proto_find(model, MODEL_GRAPH).content;
    g_autoptr(GHashTable) values = list_values(graph);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct pair));
    for (struct fv_field node; fv_proto_next(&graph, &node);) {
        if (node.number != GRAPH_NODE || !is_node(node, "", "Mul"))
            continue;
        const struct value *factors[2];
        size_t count = 0;
        struct fv_span fields = node.content;
        for (struct fv_field field; count < 2 && fv_proto_next(&fields, &field);) {
            if (field.number == NODE_INPUT)
                factors[count++] = value_named(values, field.content);
        }
        for (size_t i = 0; count == 2 && i < 2; i++) {
            const struct value *gate = factors[i], *x = factors[1 - i];
            if (is_gate_of(values, gate, x) && is_node(x->maker, domain, "Conv"))
                g_array_append_vals(pairs, &(struct pair){gate->maker, node}, 1);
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

static void append_text(GByteArray *message, uint8_t number, const char *text)
{
    fv_proto_append(message, number, text, strlen(text));
}

static void copy_field(GByteArray *message, struct fv_field from, uint8_t number)
{
    const struct fv_span content = fv_proto_find(from.content, number).content;
    fv_proto_append(message, number, content.at, content.end - content.at);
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
        copy_field(node, pair.sigmoid, NODE_INPUT);
        copy_field(node, pair.product, NODE_OUTPUT);
        append_text(node, NODE_TYPE, FV_SILU_NAME);
        append_text(node, NODE_DOMAIN, FV_SILU_DOMAIN);
        fv_proto_append(graph, GRAPH_NODE, node->data, node->len);
        fv_proto_hide(pair.sigmoid);
        fv_proto_hide(pair.product);
    }
    fv_proto_append(model, MODEL_GRAPH, graph->data, graph->len);

    g_autoptr(GByteArray) operators = g_byte_array_new();
    append_text(operators, OPERATOR_SET_DOMAIN, FV_SILU_DOMAIN);
    g_byte_array_append(operators, (const uint8_t[]){OPERATOR_SET_VERSION << 3, 1}, 2);
    fv_proto_append(model, MODEL_OPERATOR_SET, operators->data, operators->len);
    return true;
}
