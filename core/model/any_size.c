#include "model/any_size.h"

#include "model/protobuf.h"

enum {
    MAX_CHANNELS = 4,
};

static void free_sides(struct fv_span shape)
{
    bool is_batch = true;
    for (struct fv_field dimension; fv_proto_next(&shape, &dimension);) {
        if (dimension.number != SHAPE_DIMENSION)
            continue;
        const struct fv_field length = fv_proto_find(dimension.content, DIMENSION_VALUE);
        if (!is_batch && length.value > MAX_CHANNELS)
            fv_proto_hide(length);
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
            fv_proto_hide(field);
        else if (field.number == GRAPH_OUTPUT)
            fv_proto_hide(fv_proto_shape(field.content));
    }
    return input.tag != NULL;
}
