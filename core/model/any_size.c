/* ONNX is Protocol Buffers, whose readers pass over fields that they do not know. So a field is
 * removed by renumbering it in place, and no length needs mending. */
#include "model/any_size.h"

#include "model/protobuf.h"

enum {
    UNUSED_NUMBER = 9, /* in each message that loses a field */
    MAX_CHANNELS = 4,
};

/* All the numbers here fit in the tag's first byte. */
static void remove_field(struct fv_field field)
{
    if (field.tag)
        *field.tag = (uint8_t)((*field.tag & 0x87) | UNUSED_NUMBER << 3);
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
    free_sides(fv_proto_shape(input.content).content);
    for (struct fv_field field; fv_proto_next(&graph, &field);) {
        if (field.number == GRAPH_VALUE_INFO)
            remove_field(field);
        else if (field.number == GRAPH_OUTPUT)
            remove_field(fv_proto_shape(field.content));
    }
    return input.tag != NULL;
}
