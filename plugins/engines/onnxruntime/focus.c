#include "engines/onnxruntime/fusions.h"
#include "engines/onnxruntime/graph.h"

#include <string.h>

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

/* -1 unless it is one constant int64. */
static int64_t number_into(GHashTable *values, const Onnx__NodeProto *node, enum slice_input input)
{
    const Onnx__TensorProto *tensor = onnx_input(values, node, input)->initializer;
    int64_t number = -1;
    if (tensor && tensor->raw_data.len == sizeof number)
        memcpy(&number, tensor->raw_data.data, sizeof number);
    return number;
}

/* The value of which this is every second row or column, or NULL. */
static struct onnx_value *unslice(GHashTable *values, const struct onnx_value *part, int64_t axis,
                                  int64_t start)
{
    if (!part || !onnx_is_node(part->producer, "", "Slice"))
        return NULL;
    const Onnx__NodeProto *slice = part->producer;
    const bool matches = number_into(values, slice, START) == start &&
                         number_into(values, slice, END) >= INT32_MAX &&
                         number_into(values, slice, AXIS) == axis &&
                         number_into(values, slice, STEP) == 2;
    return matches ? onnx_input(values, slice, WHOLE) : NULL;
}

/* Whether it has the attribute `needed`, and all its attributes' numbers but its kernel's are 1. */
static bool has_only_ones(const Onnx__NodeProto *node, const char *needed)
{
    bool found = false, ones = true;
    for (size_t i = 0; i < node->n_attribute; i++) {
        const Onnx__AttributeProto *attribute = node->attribute[i];
        if (g_strcmp0(attribute->name, "kernel_shape") == 0)
            continue;
        found |= g_strcmp0(attribute->name, needed) == 0;
        ones &= !attribute->has_i || attribute->i == 1;
        for (size_t j = 0; j < attribute->n_ints; j++)
            ones &= attribute->ints[j] == 1;
    }
    return found && ones;
}

/* The image whose checkerboards `stack` joins, or NULL. */
static const struct onnx_value *unstack(GHashTable *values, const Onnx__NodeProto *stack)
{
    if (!onnx_is_node(stack, "", "Concat") || !has_only_ones(stack, "axis") ||
        stack->n_input != PARTS)
        return NULL;
    const struct onnx_value *images[PARTS];
    for (int part = 0; part < PARTS; part++) {
        const struct onnx_value *rows =
            unslice(values, onnx_input(values, stack, part), COLUMNS, part / 2);
        images[part] = unslice(values, rows, ROWS, part % 2);
        if (images[part] != images[0])
            return NULL;
    }
    return images[0];
}

/* NULL unless `old` has the weights of a 3x3 convolution of such a stack. */
static Onnx__TensorProto *spread_weights(onnx_file *file, const Onnx__TensorProto *old)
{
    if (!old || old->data_type != ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT || old->n_dims != 4 ||
        old->dims[ROWS] != SIDE || old->dims[COLUMNS] != SIDE)
        return NULL;
    const size_t filters = (uint16_t)old->dims[0], channels = (uint16_t)old->dims[1] / PARTS;
    const size_t count = filters * channels * PARTS * SIDE * SIDE;
    if (!count || old->raw_data.len != count * sizeof(float))
        return NULL;
    float *weights = onnx_keep(file, old->raw_data.data, old->raw_data.len);
    for (size_t i = 0; i < count; i++) {
        const size_t x = i % SIDE, y = i / SIDE % SIDE, plane = i / SIDE / SIDE;
        const size_t part = plane / channels % PARTS, filter = plane / channels / PARTS;
        const size_t row = (filter * channels + plane % channels) * 2 * SIDE + 2 * y + part % 2;
        memcpy(&weights[row * 2 * SIDE + 2 * x + part / 2], old->raw_data.data + i * sizeof(float),
               sizeof(float));
    }
    const int64_t shape[] = {(int64_t)filters, (int64_t)channels, 2 * SIDE, 2 * SIDE};
    Onnx__TensorProto *spread = onnx_keep(file, old, sizeof *old);
    spread->name = "fovea.focus";
    spread->dims = onnx_keep(file, shape, sizeof shape);
    spread->raw_data.data = (uint8_t *)weights;
    return spread;
}

static void add_twos(onnx_file *file, Onnx__NodeProto *node, char *name, size_t count)
{
    static int64_t twos[] = {2, 2, 2, 2};
    Onnx__AttributeProto attribute = ONNX__ATTRIBUTE_PROTO__INIT;
    attribute.name = name;
    attribute.has_type = true;
    attribute.type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS;
    attribute.n_ints = count;
    attribute.ints = twos;
    node->attribute = onnx_append(file, node->attribute, &node->n_attribute,
                                  onnx_keep(file, &attribute, sizeof attribute));
}

/* Takes a consumer away, and removes the producer if that was the last. */
static bool abandon(struct onnx_value *value, GHashTable *removed)
{
    if (--value->consumers == 0)
        g_hash_table_add(removed, value->producer);
    return value->consumers == 0;
}

static void remove_stack(Onnx__GraphProto *graph, GHashTable *values, struct onnx_value *stack)
{
    g_autoptr(GHashTable) removed = g_hash_table_new(NULL, NULL);
    if (!abandon(stack, removed))
        return;
    for (int index = 0; index < PARTS; index++) {
        struct onnx_value *part = onnx_input(values, stack->producer, index);
        if (abandon(part, removed))
            abandon(onnx_input(values, part->producer, WHOLE), removed);
    }
    onnx_remove_nodes(graph, removed);
}

void onnx_fold_focus(onnx_file *file)
{
    Onnx__GraphProto *graph = file->model->graph;
    size_t first = 0;
    while (first < graph->n_node && !onnx_is_node(graph->node[first], "", "Conv"))
        first++;
    if (first == graph->n_node || graph->node[first]->n_input < 2)
        return;
    Onnx__NodeProto *conv = graph->node[first];
    g_autoptr(GHashTable) values = onnx_index_values(graph);
    struct onnx_value *stack = onnx_input(values, conv, 0);
    const struct onnx_value *image = unstack(values, stack->producer);
    if (!image || !has_only_ones(conv, "pads"))
        return;
    const Onnx__TensorProto *weights =
        spread_weights(file, onnx_input(values, conv, 1)->initializer);
    if (!weights)
        return;
    graph->initializer = onnx_append(file, graph->initializer, &graph->n_initializer, weights);
    conv->input[0] = image->name;
    conv->input[1] = weights->name;
    conv->n_attribute = 0;
    add_twos(file, conv, "strides", 2);
    add_twos(file, conv, "pads", 4);
    remove_stack(graph, values, stack);
}
