#include "model/focus.h"

#include "model/nodes.h"

#include <string.h>

/* More from onnx.proto. */
enum {
    TENSOR_DIMENSION = 1,
    TENSOR_BYTES = 9,
    FLOAT_TYPE = 1,
    NODE_ATTRIBUTE = 5,
    ATTRIBUTE_NAME = 1,
    ATTRIBUTE_NUMBER = 3,
    ATTRIBUTE_NUMBERS = 8,
    ATTRIBUTE_TYPE = 20,
    NUMBERS_TYPE = 7,
};

enum slice_input {
    WHOLE,
    START,
    END,
    AXIS,
    STEP,
};

enum {
    PARTS = 4, /* part n has the pixels whose row is n % 2 and column n / 2, in twos */
    SIDE = 3,
    ROWS = 2,
    COLUMNS = 3,
};

#define WEIGHTS_NAME "fovea.focus"

/* -1 unless it is one constant int64. */
static int64_t number_into(GHashTable *flows, struct fv_field node, enum slice_input input)
{
    const struct fv_span bytes =
        fv_proto_find(fv_flow_into(flows, node, input)->constant, TENSOR_BYTES).content;
    int64_t number = -1;
    if (bytes.end - bytes.at == sizeof number)
        memcpy(&number, bytes.at, sizeof number);
    return number;
}

/* The flow of which this is every second row or column, or NULL. */
static struct fv_flow *unslice(GHashTable *flows, const struct fv_flow *part, int64_t axis,
                               int64_t start)
{
    if (!part || !fv_is_onnx_node(part->maker, "", "Slice"))
        return NULL;
    const struct fv_field slice = part->maker;
    const bool matches =
        number_into(flows, slice, START) == start && number_into(flows, slice, END) >= INT32_MAX &&
        number_into(flows, slice, AXIS) == axis && number_into(flows, slice, STEP) == 2;
    return matches ? fv_flow_into(flows, slice, WHOLE) : NULL;
}

/* Whether it has the attribute `needed`, and all its attributes' numbers are 1, but its kernel's.
 */
static bool has_only_ones(struct fv_field node, const char *needed)
{
    bool found = false;
    for (struct fv_field attribute; fv_proto_next(&node.content, &attribute);) {
        struct fv_span rest = attribute.content;
        if (attribute.number != NODE_ATTRIBUTE ||
            fv_proto_says(rest, ATTRIBUTE_NAME, "kernel_shape"))
            continue;
        found |= fv_proto_says(rest, ATTRIBUTE_NAME, needed);
        for (struct fv_field field; fv_proto_next(&rest, &field);) {
            if ((field.number == ATTRIBUTE_NUMBER || field.number == ATTRIBUTE_NUMBERS) &&
                field.value != 1)
                return false;
        }
    }
    return found;
}

/* The image whose checkerboards `stack` joins, or NULL. */
static const struct fv_flow *unstack(GHashTable *flows, struct fv_field stack)
{
    if (!fv_is_onnx_node(stack, "", "Concat") || !has_only_ones(stack, "axis") ||
        fv_proto_nth(stack.content, NODE_INPUT, PARTS).tag)
        return NULL;
    const struct fv_flow *images[PARTS];
    for (int part = 0; part < PARTS; part++) {
        const struct fv_flow *rows =
            unslice(flows, fv_flow_into(flows, stack, part), COLUMNS, part / 2);
        images[part] = unslice(flows, rows, ROWS, part % 2);
        if (images[part] != images[0])
            return NULL;
    }
    return images[0];
}

/* NULL unless `tensor` has the weights of a 3x3 convolution of such a stack. */
static GByteArray *spread_weights(struct fv_span tensor)
{
    uint32_t shape[4];
    for (size_t axis = 0; axis < G_N_ELEMENTS(shape); axis++)
        shape[axis] = (uint16_t)fv_proto_nth(tensor, TENSOR_DIMENSION, axis).value;
    const struct fv_span old = fv_proto_find(tensor, TENSOR_BYTES).content;
    const size_t channels = shape[1] / PARTS, count = shape[0] * channels * PARTS * SIDE * SIDE;
    if (fv_proto_find(tensor, TENSOR_TYPE).value != FLOAT_TYPE || shape[ROWS] != SIDE ||
        shape[COLUMNS] != SIDE || !count || (size_t)(old.end - old.at) != count * sizeof(float))
        return NULL;
    g_autofree float *weights = g_new(float, count);
    for (size_t i = 0; i < count; i++) {
        const size_t x = i % SIDE, y = i / SIDE % SIDE, plane = i / SIDE / SIDE;
        const size_t part = plane / channels % PARTS, filter = plane / channels / PARTS;
        const size_t row = (filter * channels + plane % channels) * 2 * SIDE + 2 * y + part % 2;
        memcpy(&weights[row * 2 * SIDE + 2 * x + part / 2], old.at + i * sizeof(float),
               sizeof(float));
    }
    GByteArray *spread = g_byte_array_new();
    const uint64_t lengths[] = {shape[0], channels, 2 * SIDE, 2 * SIDE};
    for (size_t axis = 0; axis < G_N_ELEMENTS(lengths); axis++)
        fv_proto_append_number(spread, TENSOR_DIMENSION, lengths[axis]);
    fv_proto_append_number(spread, TENSOR_TYPE, FLOAT_TYPE);
    fv_proto_append_text(spread, TENSOR_NAME, WEIGHTS_NAME);
    fv_proto_append(spread, TENSOR_BYTES, weights, count * sizeof(float));
    return spread;
}

static void add_twos(GByteArray *node, const char *name, int count)
{
    g_autoptr(GByteArray) attribute = g_byte_array_new();
    fv_proto_append_text(attribute, ATTRIBUTE_NAME, name);
    fv_proto_append_number(attribute, ATTRIBUTE_TYPE, NUMBERS_TYPE);
    while (count--)
        fv_proto_append_number(attribute, ATTRIBUTE_NUMBERS, 2);
    fv_proto_append(node, NODE_ATTRIBUTE, attribute->data, attribute->len);
}

static GByteArray *wider_convolution(struct fv_field conv, const struct fv_flow *image)
{
    GByteArray *node = g_byte_array_new();
    fv_proto_append(node, NODE_INPUT, image->name.at, image->name.end - image->name.at);
    fv_proto_append_text(node, NODE_INPUT, WEIGHTS_NAME);
    fv_proto_copy(node, fv_proto_nth(conv.content, NODE_INPUT, 2));
    fv_proto_copy(node, fv_proto_find(conv.content, NODE_OUTPUT));
    fv_proto_append_text(node, NODE_TYPE, "Conv");
    add_twos(node, "strides", 2);
    add_twos(node, "pads", 4);
    return node;
}

/* Takes a reader away, and hides the node if that was the last. */
static bool abandon(struct fv_flow *flow)
{
    if (--flow->readers == 0)
        fv_proto_hide(flow->maker);
    return flow->readers == 0;
}

static void hide_stack(GHashTable *flows, struct fv_flow *stack)
{
    if (!abandon(stack))
        return;
    for (int index = 0; index < PARTS; index++) {
        struct fv_flow *part = fv_flow_into(flows, stack->maker, index);
        if (abandon(part))
            abandon(fv_flow_into(flows, part->maker, WHOLE));
    }
}

void fv_fold_focus(GByteArray *model)
{
    const struct fv_span whole = {model->data, model->data + model->len};
    struct fv_span rest = fv_proto_find(whole, MODEL_GRAPH).content;
    g_autoptr(GHashTable) flows = fv_flows_list(rest);
    struct fv_field conv;
    do {
        if (!fv_proto_next(&rest, &conv))
            return;
    } while (conv.number != GRAPH_NODE || !fv_is_onnx_node(conv, "", "Conv"));

    struct fv_flow *stack = fv_flow_into(flows, conv, 0);
    const struct fv_flow *image = unstack(flows, stack->maker);
    if (!image || !has_only_ones(conv, "pads"))
        return;
    g_autoptr(GByteArray) weights = spread_weights(fv_flow_into(flows, conv, 1)->constant);
    if (!weights)
        return;
    g_autoptr(GByteArray) node = wider_convolution(conv, image);
    g_autoptr(GByteArray) graph = g_byte_array_new();
    fv_proto_append(graph, GRAPH_NODE, node->data, node->len);
    fv_proto_append(graph, GRAPH_CONSTANT, weights->data, weights->len);
    fv_proto_hide(conv);
    hide_stack(flows, stack);
    fv_proto_append(model, MODEL_GRAPH, graph->data, graph->len);
}
