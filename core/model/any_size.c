/* ONNX is Protocol Buffers, whose readers pass over fields that they do not know. So a field is
 * removed by renumbering it in place, and no length needs mending. */
#include "model/any_size.h"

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

enum wire_type {
    VARINT = 0,
    FIXED_64 = 1,
    DELIMITED = 2,
    FIXED_32 = 5,
};

enum {
    MAX_CHANNELS = 4,
};

struct span {
    uint8_t *at, *end;
};

struct field {
    uint8_t *tag;
    uint64_t number, value;
    struct span content; /* empty unless it is delimited */
};

static bool read_varint(struct span *span, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; span->at < span->end && shift < 64; shift += 7) {
        *value |= (uint64_t)(*span->at & 0x7f) << shift;
        if (*span->at++ < 0x80)
            return true;
    }
    return false;
}

static bool next_field(struct span *message, struct field *field)
{
    *field = (struct field){.tag = message->at};
    uint64_t tag;
    if (!read_varint(message, &tag))
        return false;
    field->number = tag >> 3;
    const uint64_t type = tag & 7;
    if (type == VARINT)
        return read_varint(message, &field->value);
    uint64_t size = type == FIXED_64 ? 8 : 4;
    const bool sized =
        type == DELIMITED ? read_varint(message, &size) : type == FIXED_64 || type == FIXED_32;
    if (!sized || size > (uint64_t)(message->end - message->at))
        return false;
    if (type == DELIMITED)
        field->content = (struct span){message->at, message->at + size};
    message->at += size;
    return true;
}

/* Its `tag` is NULL, and its content empty, if there is none. */
static struct field find(struct span message, uint64_t number)
{
    for (struct field field; next_field(&message, &field);) {
        if (field.number == number)
            return field;
    }
    return (struct field){0};
}

/* All the numbers here fit in the tag's first byte. */
static void remove_field(struct field field)
{
    if (field.tag)
        *field.tag = (uint8_t)((*field.tag & 0x87) | UNUSED_NUMBER << 3);
}

static struct field shape_of(struct span value_info)
{
    return find(find(find(value_info, VALUE_TYPE).content, TYPE_TENSOR).content, TENSOR_SHAPE);
}

static void free_sides(struct span shape)
{
    bool is_batch = true;
    for (struct field dimension; next_field(&shape, &dimension);) {
        if (dimension.number != SHAPE_DIMENSION)
            continue;
        const struct field length = find(dimension.content, DIMENSION_VALUE);
        if (!is_batch && length.value > MAX_CHANNELS)
            remove_field(length);
        is_batch = false;
    }
}

bool fv_allow_any_size(uint8_t *model, size_t size)
{
    if (size == 0)
        return false;
    struct span graph = find((struct span){model, model + size}, MODEL_GRAPH).content;
    const struct field input = find(graph, GRAPH_INPUT);
    free_sides(shape_of(input.content).content);
    for (struct field field; next_field(&graph, &field);) {
        if (field.number == GRAPH_VALUE_INFO)
            remove_field(field);
        else if (field.number == GRAPH_OUTPUT)
            remove_field(shape_of(field.content));
    }
    return input.tag != NULL;
}
