#include "model/protobuf.h"

#include <string.h>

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
    /* No field has the number 0, so a file of zeros ends here. */
    if (!read_varint(message, &tag) || tag >> 3 == 0)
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

struct fv_field fv_proto_nth(struct fv_span message, uint64_t number, size_t index)
{
    for (struct fv_field field; fv_proto_next(&message, &field);) {
        if (field.number == number && index-- == 0)
            return field;
    }
    return (struct fv_field){0};
}

struct fv_field fv_proto_find(struct fv_span message, uint64_t number)
{
    return fv_proto_nth(message, number, 0);
}

bool fv_proto_says(struct fv_span message, uint64_t number, const char *text)
{
    const struct fv_span found = fv_proto_find(message, number).content;
    const size_t length = strlen(text);
    return (size_t)(found.end - found.at) == length &&
           (length == 0 || memcmp(found.at, text, length) == 0);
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

static void append_varint(GByteArray *message, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_byte_array_append(message, &(uint8_t){value | 0x80}, 1);
    g_byte_array_append(message, &(uint8_t){value}, 1);
}

void fv_proto_append(GByteArray *message, uint64_t number, const void *content, size_t size)
{
    append_varint(message, number << 3 | DELIMITED);
    append_varint(message, size);
    if (size)
        g_byte_array_append(message, content, size);
}

void fv_proto_append_text(GByteArray *message, uint64_t number, const char *text)
{
    fv_proto_append(message, number, text, strlen(text));
}

void fv_proto_append_number(GByteArray *message, uint64_t number, uint64_t value)
{
    append_varint(message, number << 3 | VARINT);
    append_varint(message, value);
}

void fv_proto_copy(GByteArray *message, struct fv_field field)
{
    if (field.tag)
        fv_proto_append(message, field.number, field.content.at,
                        field.content.end - field.content.at);
}
