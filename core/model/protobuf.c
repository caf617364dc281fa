#include "model/protobuf.h"

enum wire_type {
    VARINT = 0,
    FIXED_64 = 1,
    DELIMITED = 2,
    FIXED_32 = 5,
};

enum {
    UNUSED_NUMBER = 9, /* in each message that loses a field */
};

static bool read_varint(struct fv_span *span, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; span->at < span->end && shift < 64; shift += 7) {
        *value |= (uint64_t)(*span->at & 0x7f) << shift;
        if (*span->at++ < 0x80)
            return true;
    }
    return false;
}

bool fv_proto_next(struct fv_span *message, struct fv_field *field)
{
    *field = (struct fv_field){.tag = message->at};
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
        field->content = (struct fv_span){message->at, message->at + size};
    message->at += size;
    return true;
}

struct fv_field fv_proto_find(struct fv_span message, uint64_t number)
{
    for (struct fv_field field; fv_proto_next(&message, &field);) {
        if (field.number == number)
            return field;
    }
    return (struct fv_field){0};
}

struct fv_field fv_proto_shape(struct fv_span value_info)
{
    return fv_proto_find(
        fv_proto_find(fv_proto_find(value_info, VALUE_TYPE).content, TYPE_TENSOR).content,
        TENSOR_SHAPE);
}

void fv_proto_hide(struct fv_field field)
{
    if (field.tag)
        *field.tag = (uint8_t)((*field.tag & 0x87) | UNUSED_NUMBER << 3);
}

void fv_proto_append(GByteArray *message, uint8_t number, const void *content, size_t size)
{
    g_byte_array_append(message, &(uint8_t){number << 3 | DELIMITED}, 1);
    size_t rest = size;
    for (; rest >= 0x80; rest >>= 7)
        g_byte_array_append(message, &(uint8_t){rest | 0x80}, 1);
    g_byte_array_append(message, &(uint8_t){rest}, 1);
    g_byte_array_append(message, content, size);
}
