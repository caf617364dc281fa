/* Just enough of Protocol Buffers to find one's way in an ONNX file without loading it. */
#ifndef FOVEA_MODEL_PROTOBUF_H
#define FOVEA_MODEL_PROTOBUF_H

#include "base/base.h"

/* Field numbers from onnx.proto. */
enum {
    MODEL_GRAPH = 7,
    MODEL_METADATA = 14,
    ENTRY_KEY = 1,
    ENTRY_VALUE = 2,
    GRAPH_INPUT = 11,
    GRAPH_OUTPUT = 12,
    GRAPH_VALUE_INFO = 13,
    VALUE_TYPE = 2,
    TYPE_TENSOR = 1,
    TENSOR_SHAPE = 2,
    SHAPE_DIMENSION = 1,
    DIMENSION_VALUE = 1,
};

struct fv_span {
    uint8_t *at, *end;
};

struct fv_field {
    uint8_t *tag;
    uint64_t number, value;
    struct fv_span content; /* empty unless it is delimited */
};

/* Moves `message` past its next field. False at its end, or where it is malformed. */
bool fv_proto_next(struct fv_span *message, struct fv_field *field);

/* Its `tag` is NULL, and its content empty, if there is none. */
struct fv_field fv_proto_find(struct fv_span message, uint64_t number);

/* The same for one that is repeated. */
struct fv_field fv_proto_nth(struct fv_span message, uint64_t number, size_t index);

/* Whether that field holds `text`. One that is missing holds "". */
bool fv_proto_says(struct fv_span message, uint64_t number, const char *text);

/* The shape that a graph's input or output declares. */
struct fv_field fv_proto_shape(struct fv_span value_info);

/* Removes a field, whose number is below 16, from a graph or a declaration. Readers pass over
 * fields that they do not know, so it is renumbered in place, and no length needs mending. */
void fv_proto_hide(struct fv_field field);

/* Each adds a field. The last takes a delimited one, and adds nothing if its `tag` is NULL. */
void fv_proto_append(GByteArray *message, uint64_t number, const void *content, size_t size);
void fv_proto_append_text(GByteArray *message, uint64_t number, const char *text);
void fv_proto_append_number(GByteArray *message, uint64_t number, uint64_t value);
void fv_proto_copy(GByteArray *message, struct fv_field field);

#endif
