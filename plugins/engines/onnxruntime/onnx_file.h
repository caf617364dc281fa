/* ONNX files, read and written by the code that protobuf-c generates from ONNX's schema. Fields
 * that are newer than that schema are kept as they are. */
#ifndef FOVEA_ENGINES_ONNX_FILE_H
#define FOVEA_ENGINES_ONNX_FILE_H

#include <fovea/engine.h>

#include <glib.h>
#include <onnx.pb-c.h>

#define ONNX_MAX_BYTES INT32_MAX /* protobuf's own limit */

/* The last that every ONNX Runtime from 1.20 reads. Later ones add only types and optional fields,
 * yet `onnx` stamps its own on every file. onnx_read() lowers them to this. */
#define ONNX_SAFE_IR_VERSION 10

/* It owns all that its model points to, so an edit may share parts and drop them. */
typedef struct onnx_file {
    Onnx__ModelProto *model; /* it has a graph */
    GQueue blocks;
    const char *stack_start;
} onnx_file;

/* Each gives NULL unless the bytes are a model. The second leaves out the tensors' data, and so
 * neither copies nor touches the weights; what it gives is only for reading. */
onnx_file *onnx_read(GBytes *bytes);
onnx_file *onnx_read_structure(GBytes *bytes);

void onnx_file_free(onnx_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(onnx_file, onnx_file_free)

GBytes *onnx_write(const Onnx__ModelProto *model);

/* 32 hexadecimal digits, for g_free(). */
char *onnx_digest(GBytes *bytes);

/* Copies that last as long as the file. */
void *onnx_keep(onnx_file *file, const void *data, size_t size);
G_GNUC_PRINTF(2, 3) char *onnx_keep_text(onnx_file *file, const char *format, ...);

/* Adds a message to the end of a repeated field, and gives the field's new array. */
void *onnx_append(onnx_file *file, const void *items, size_t *count, const void *item);

/* The shape that a graph's input or output declares, or NULL. */
Onnx__TensorShapeProto *onnx_shape(const Onnx__ValueInfoProto *value);

/* Maps a file for reading. */
FV_MUST_CHECK fv_status onnx_map(const char *path, GBytes **bytes);

void onnx_read_metadata(const char *path, fv_model_metadata *metadata);

#endif
