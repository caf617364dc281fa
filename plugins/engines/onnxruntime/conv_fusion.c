#include "engines/onnxruntime/conv.h"
#include "engines/onnxruntime/fusions.h"
#include "engines/onnxruntime/graph.h"
#include "engines/onnxruntime/silu.h"

#include <string.h>

enum conv_input {
    INPUT,
    WEIGHTS,
    BIAS,
    INPUT_COUNT,
};

struct settings {
    int64_t kind, stride, pad;
};

/* False unless all its numbers are the same. */
static bool read_number(const Onnx__AttributeProto *attribute, int64_t *number)
{
    *number = attribute->n_ints ? attribute->ints[0] : attribute->i;
    for (size_t i = 0; i < attribute->n_ints; i++) {
        if (attribute->ints[i] != *number)
            return false;
    }
    return attribute->n_ints || attribute->has_i;
}

static bool read_attributes(const Onnx__NodeProto *conv, struct settings *settings, int64_t *group)
{
    bool known = true;
    int64_t dilation = 1;
    for (size_t i = 0; i < conv->n_attribute; i++) {
        const Onnx__AttributeProto *attribute = conv->attribute[i];
        const char *name = attribute->name ? attribute->name : "";
        int64_t *number = strcmp(name, "strides") == 0     ? &settings->stride
                          : strcmp(name, "pads") == 0      ? &settings->pad
                          : strcmp(name, "dilations") == 0 ? &dilation
                          : strcmp(name, "group") == 0     ? group
                                                           : NULL;
        if (number)
            known &= read_number(attribute, number);
        else if (strcmp(name, "auto_pad") == 0)
            known &= attribute->s.len == strlen("NOTSET") &&
                     memcmp(attribute->s.data, "NOTSET", attribute->s.len) == 0;
        else
            known &= strcmp(name, "kernel_shape") == 0;
    }
    return known && dilation == 1;
}

/* Others, such as the dense 3x3, spend nearly all their time on the sums, and would gain nothing.
 */
static bool classify(GHashTable *values, const Onnx__NodeProto *conv, int64_t lanes,
                     struct settings *settings)
{
    const Onnx__TensorProto *weights = onnx_input(values, conv, WEIGHTS)->initializer;
    int64_t group = 1;
    *settings = (struct settings){.stride = 1};
    if (conv->n_input != INPUT_COUNT || !onnx_input(values, conv, BIAS)->initializer || !weights ||
        weights->n_dims != 4 || weights->dims[2] != weights->dims[3] ||
        !read_attributes(conv, settings, &group))
        return false;
    const int64_t channels = weights->dims[1], side = weights->dims[2];
    if (group > 1) {
        settings->kind = CONV_DEPTHWISE;
        return channels == 1 && group == weights->dims[0] && side == 3 && settings->pad == 1 &&
               (settings->stride == 1 || settings->stride == 2);
    }
    /* ONNX Runtime leaves an input with less than a block of channels planar. */
    if (channels < lanes) {
        settings->kind = CONV_STEM;
        return settings->stride == 2 && settings->pad >= 0 && settings->pad < side;
    }
    settings->kind = CONV_POINTWISE;
    return side == 1 && settings->stride == 1 && settings->pad == 0;
}

static void add_attribute(onnx_file *file, Onnx__NodeProto *node, char *name, int64_t value)
{
    Onnx__AttributeProto attribute = ONNX__ATTRIBUTE_PROTO__INIT;
    attribute.name = name;
    attribute.has_type = attribute.has_i = true;
    attribute.type = ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT;
    attribute.i = value;
    node->attribute = onnx_append(file, node->attribute, &node->n_attribute,
                                  onnx_keep(file, &attribute, sizeof attribute));
}

/* What a blocked convolution reads is blocked, and so then are the parts that it is made of. */
static bool concatenates_channels(const Onnx__NodeProto *node)
{
    return onnx_is_node(node, "", "Concat") && node->n_input && node->n_attribute == 1 &&
           node->attribute[0]->i == 1;
}

static void fuse(onnx_file *file, GHashTable *values, Onnx__NodeProto *silu,
                 struct settings settings, GHashTable *removed)
{
    Onnx__NodeProto *conv = onnx_input(values, silu, 0)->producer;
    struct onnx_value *input = onnx_input(values, conv, INPUT);
    const bool in_parts = settings.kind == CONV_POINTWISE && concatenates_channels(input->producer);
    const Onnx__NodeProto *reader = in_parts ? input->producer : conv;
    silu->n_input = 0;
    silu->input = onnx_append(file, NULL, &silu->n_input, conv->input[WEIGHTS]);
    silu->input = onnx_append(file, silu->input, &silu->n_input, conv->input[BIAS]);
    for (size_t i = 0; i < (in_parts ? reader->n_input : 1); i++)
        silu->input = onnx_append(file, silu->input, &silu->n_input, reader->input[i]);
    silu->op_type = CONV_SILU_NAME;
    add_attribute(file, silu, "kind", settings.kind);
    add_attribute(file, silu, "stride", settings.stride);
    add_attribute(file, silu, "pad", settings.pad);
    g_hash_table_add(removed, conv);
    if (in_parts && --input->consumers == 0)
        g_hash_table_add(removed, input->producer);
}

void onnx_fuse_convolutions(onnx_file *file, int64_t lanes)
{
    Onnx__GraphProto *graph = file->model->graph;
    g_autoptr(GHashTable) values = onnx_index_values(graph);
    g_autoptr(GHashTable) removed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < graph->n_node; i++) {
        Onnx__NodeProto *node = graph->node[i];
        const struct onnx_value *sums = onnx_input(values, node, 0);
        struct settings settings;
        if (onnx_is_node(node, SILU_DOMAIN, SILU_NAME) && sums->consumers == 1 &&
            onnx_is_node(sums->producer, BLOCKED_DOMAIN, "Conv") &&
            classify(values, sums->producer, lanes, &settings))
            fuse(file, values, node, settings, removed);
    }
    onnx_remove_nodes(graph, removed);
}
