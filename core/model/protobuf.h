/* Just enough of Protocol Buffers to find one's way in an ONNX file without loading it. */
#ifndef FOVEA_MODEL_PROTOBUF_H
#define FOVEA_MODEL_PROTOBUF_H

#include "base/base.h"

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

#endif
