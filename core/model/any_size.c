/* ONNX is Protocol Buffers, whose readers pass over fields that they do not know. So a field is
 * removed by renumbering it in place, and no length needs mending. */
#include "model/any_size.h"

#include "model/protobuf.h"

/* Field numbers from onnx.proto. */
enum {
    MODEL_GRAPH = 7,
    GRAPH_INPUT = 11,
    GRAPH_OUTPUT = 12,
    GRAPH_VALUE_INFO = 13,
    VALUE_TYPE = 2,
    TYPE_TENSOR = 1,
    TENSOR_SHAPE = 2,
    SHAPE_DIMENSION = 1,
    DIMENSION_VALUE = 1,
    UNUSED_NUMBER = 9, /* in each message that loses a field */
};

enum {
    MAX_CHANNELS = 4,
};

/* All the numbers here fit in the tag's first byte. */
static void remove_field(struct fv_field field)
{
    if (field.tag)
        *field.tag = (uint8_t)((*field.tag & 0x87) | UNUSED_NUMBER << 3);
}

static struct fv_field shape_of(struct fv_span value_info)
{
    return fv_proto_find(
        fv_proto_find(fv_proto_find(value_info, VALUE_TYPE).content, TYPE_TENSOR).content,
        TENSOR_SHAPE);
}

static void free_sides(struct fv_span shape)
{
    bool is_batch = true;
    for (struct fv_field dimension; fv_proto_next(&shape, &dimension);) {
        if (dimension.number != SHAPE_DIMENSION)
            continue;
        const struct fv_field length = fv_proto_find(dimension.content, DIMENSION_VALUE);
        if (!is_batch && length.value > MAX_CHANNELS)
            remove_field(length);
        is_batch = false;
    }
}

bool fv_allow_any_size(uint8_t *model, size_t size)
{
    if (size == 0)
        return false;
    struct fv_span graph =
        fv_proto_find((struct fv_span){model, model + size}, MODEL_GRAPH).content;
    const struct fv_field input = fv_proto_find(graph, GRAPH_INPUT);
    free_sides(shape_of(input.content).content);
    for (struct fv_field field; fv_proto_next(&graph, &field);) {
        if (field.number == GRAPH_VALUE_INFO)
            remove_field(field);
        else if (field.number == GRAPH_OUTPUT)
            remove_field(shape_of(field.content));
    }
    return input.tag != NULL;
}
