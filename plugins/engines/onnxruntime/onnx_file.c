#include "engines/onnxruntime/onnx_file.h"

#include <inttypes.h>
#include <libavutil/mem.h>
#include <libavutil/murmur3.h>
#include <stdalign.h>
#include <string.h>

enum {
    /* protobuf-c recurses without a limit. This allows about the 100 levels of ONNX Runtime. */
    MAX_STACK_BYTES = 128 << 10,
};

struct block {
    GList link;
    alignas(max_align_t) uint8_t data[];
};

static void *take(onnx_file *file, size_t size)
{
    struct block *block = g_malloc(sizeof *block + size);
    block->link = (GList){.data = block};
    g_queue_push_tail_link(&file->blocks, &block->link);
    return block->data;
}

/* Every nested message allocates, and a failure ends the parse. */
static void *take_unless_deep(void *user, size_t size)
{
    onnx_file *file = user;
    const char *here = __builtin_frame_address(0);
    return file->stack_start - here > MAX_STACK_BYTES ? NULL : take(file, size);
}

static void give_back(void *user, void *data)
{
    struct block *block = (struct block *)((uint8_t *)data - offsetof(struct block, data));
    g_queue_unlink(&((onnx_file *)user)->blocks, &block->link);
    g_free(block);
}

void onnx_file_free(onnx_file *file)
{
    while (file && file->blocks.head)
        g_free(g_queue_pop_head_link(&file->blocks)->data);
    g_free(file);
}

static onnx_file *unpack(const ProtobufCMessageDescriptor *schema, GBytes *bytes)
{
    g_autoptr(onnx_file) file = g_new0(onnx_file, 1);
    file->stack_start = __builtin_frame_address(0);
    ProtobufCAllocator allocator = {take_unless_deep, give_back, file};
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    file->model = (Onnx__ModelProto *)protobuf_c_message_unpack(schema, &allocator, size, data);
    return file->model && file->model->graph ? g_steal_pointer(&file) : NULL;
}

onnx_file *onnx_read(GBytes *bytes)
{
    onnx_file *file = unpack(&onnx__model_proto__descriptor, bytes);
    if (file)
        file->model->ir_version = MIN(file->model->ir_version, ONNX_SAFE_IR_VERSION);
    return file;
}

/* protobuf-c copies every field, known or not, except that it reads any as a bool if told to. */
static void skip_if_data(ProtobufCFieldDescriptor *field)
{
    if (!g_str_has_suffix(field->name, "_data") || field->type == PROTOBUF_C_TYPE_MESSAGE)
        return;
    field->label = PROTOBUF_C_LABEL_OPTIONAL;
    field->type = PROTOBUF_C_TYPE_BOOL;
    field->offset = field->quantifier_offset = offsetof(Onnx__TensorProto, has_raw_data);
    field->flags = 0;
}

/* A copy of the schema, from the model down to its tensors, in which those have no data. */
static void *describe_structure(void *unused G_GNUC_UNUSED)
{
    static const ProtobufCMessageDescriptor *const originals[] = {
        &onnx__model_proto__descriptor, &onnx__graph_proto__descriptor,
        &onnx__node_proto__descriptor, &onnx__attribute_proto__descriptor,
        &onnx__tensor_proto__descriptor};
    static ProtobufCMessageDescriptor copies[G_N_ELEMENTS(originals)];
    for (size_t i = 0; i < G_N_ELEMENTS(copies); i++) {
        copies[i] = *originals[i];
        ProtobufCFieldDescriptor *fields =
            g_memdup2(copies[i].fields, copies[i].n_fields * sizeof *fields);
        copies[i].fields = fields;
        copies[i].message_init = NULL;
        for (size_t at = 0; at < copies[i].n_fields; at++) {
            if (originals[i] == &onnx__tensor_proto__descriptor)
                skip_if_data(&fields[at]);
            for (size_t j = 0; j < G_N_ELEMENTS(copies); j++) {
                if (fields[at].descriptor == originals[j])
                    fields[at].descriptor = &copies[j];
            }
        }
    }
    return copies;
}

onnx_file *onnx_read_structure(GBytes *bytes)
{
    static GOnce once = G_ONCE_INIT;
    return unpack(g_once(&once, describe_structure, NULL), bytes);
}

GBytes *onnx_write(const Onnx__ModelProto *model)
{
    uint8_t *data = g_malloc(onnx__model_proto__get_packed_size(model));
    return g_bytes_new_take(data, onnx__model_proto__pack(model, data));
}

char *onnx_digest(GBytes *bytes)
{
    struct AVMurMur3 *hash = av_murmur3_alloc();
    if (!hash)
        g_error("out of memory");
    uint64_t halves[2];
    av_murmur3_init(hash);
    av_murmur3_update(hash, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    av_murmur3_final(hash, (uint8_t *)halves);
    av_free(hash);
    return g_strdup_printf("%016" PRIx64 "%016" PRIx64, halves[0], halves[1]);
}

char *onnx_keep_text(onnx_file *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return onnx_keep(file, text, strlen(text) + 1);
}

void *onnx_keep(onnx_file *file, const void *data, size_t size)
{
    return memcpy(take(file, size), data, size);
}

void *onnx_append(onnx_file *file, const void *items, size_t *count, const void *item)
{
    const void **longer = take(file, (*count + 1) * sizeof item);
    if (*count)
        memcpy(longer, items, *count * sizeof item);
    longer[(*count)++] = item;
    return longer;
}

Onnx__TensorShapeProto *onnx_shape(const Onnx__ValueInfoProto *value)
{
    const Onnx__TypeProto *type = value->type;
    const bool is_tensor =
        type && type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE && type->tensor_type;
    return is_tensor ? type->tensor_type->shape : NULL;
}

fv_status onnx_map(const char *path, GBytes **bytes)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, &error);
    if (!file)
        return fv_fail(FV_FAILED, "%s", error->message);
    if (g_mapped_file_get_length(file) > ONNX_MAX_BYTES)
        return fv_fail(FV_FAILED, "it is past the limit of 2 GiB for one ONNX file");
    if (g_mapped_file_get_length(file) == 0)
        return fv_fail(FV_FAILED, "it is empty");
    *bytes = g_mapped_file_get_bytes(file);
    return FV_OK;
}

void onnx_read_metadata(const char *path, fv_model_metadata *metadata)
{
    g_autoptr(GBytes) bytes = NULL;
    g_autoptr(onnx_file) file = onnx_map(path, &bytes) == FV_OK ? onnx_read_structure(bytes) : NULL;
    if (!file)
        return;
    const Onnx__ModelProto *model = file->model;
    for (size_t i = 0; i < model->n_metadata_props; i++) {
        const Onnx__StringStringEntryProto *entry = model->metadata_props[i];
        if (entry->key)
            metadata->add(metadata->user, entry->key, entry->value ? entry->value : "");
    }
    const Onnx__TensorShapeProto *shape =
        model->graph->n_output ? onnx_shape(model->graph->output[0]) : NULL;
    const Onnx__TensorShapeProto__Dimension *last =
        shape && shape->n_dim ? shape->dim[shape->n_dim - 1] : NULL;
    if (last && last->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE)
        metadata->output_columns = last->dim_value;
}
