#include <fovea/plugin.h>

#include "sink/frame_files.h"

#include <glib.h>
#include <jansson.h>
#include <string.h>

struct write_tensors {
    const char *path;
    double max_age, max_megabytes;
    struct frame_files files;
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct write_tensors, path, .required = true,
                   .help =
                       "The safetensors file for each frame, such as \"out/{frame}.safetensors\""),
    RETENTION_PROPERTIES(struct write_tensors),
};

static const char *const dtypes[] = {
    [FV_FLOAT32] = "F32", [FV_FLOAT16] = "F16", [FV_UINT8] = "U8",
    [FV_INT8] = "I8",     [FV_INT32] = "I32",   [FV_INT64] = "I64"};

static fv_status check(fv_node *node, const void *state)
{
    const struct write_tensors *self = state;
    if (strcmp(self->path, "-") == 0)
        return fv_node_reject(node, "path",
                              "each frame needs a file; give a path with {frame} or {stem} in it");
    return frame_files_check(node, self->path, self->max_age, self->max_megabytes);
}

static fv_status start(fv_node *node, void *state)
{
    struct write_tensors *self = state;
    frame_files_open(&self->files, node, self->path, false, self->max_age, self->max_megabytes);
    return FV_OK;
}

static void add_tensor(json_t *header, GString *data, const char *name, const fv_tensor *tensor)
{
    json_t *shape = json_array();
    for (int32_t axis = 0; axis < tensor->rank; axis++)
        json_array_append_new(shape, json_integer(tensor->shape[axis]));
    const json_int_t begin = (json_int_t)data->len;
    g_string_append_len(data, tensor->data, (gssize)fv_tensor_bytes(tensor));
    g_autofree char *key = g_utf8_make_valid(name, -1);
    json_object_set_new(header, key,
                        json_pack("{ss so s[II]}", "dtype", dtypes[tensor->dtype], "shape", shape,
                                  "data_offsets", begin, (json_int_t)data->len));
}

/* The format is the header's length in 8 bytes, the header, and then the data. */
static void put_header(GString *file, const json_t *header)
{
    char *text = json_dumps(header, JSON_COMPACT);
    const int length = (int)(strlen(text) + 7) / 8 * 8;
    g_autofree char *padded = g_strdup_printf("%-*s", length, text);
    const guint64 size = GUINT64_TO_LE(length);
    g_string_prepend_len(g_string_prepend(file, padded), (const char *)&size, sizeof size);
    free(text);
}

static fv_status process(fv_node *node G_GNUC_UNUSED, void *state, fv_packet *packet)
{
    json_auto_t *header = json_object();
    g_autoptr(GString) file = g_string_new(NULL);
    const fv_inference *inference;
    for (size_t run = 0, written = 0; (inference = fv_packet_inference(packet, run)); run++) {
        for (size_t i = 0; inference->model && i < inference->tensor_count; i++) {
            const char *name = inference->tensors[i].name;
            g_autofree char *numbered = g_strdup_printf("%s#%zu", name, written + 1);
            add_tensor(header, file, written ? numbered : name, &inference->tensors[i]);
        }
        written += inference->model != NULL;
    }
    put_header(file, header);
    return frame_files_save(&((struct write_tensors *)state)->files, packet, file->str, file->len);
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    frame_files_clear(&((struct write_tensors *)state)->files);
}

FV_PLUGIN(.name = "write_tensors",
          .help = "Save a model's outputs as they are, a file for each frame", .needs = FV_TENSORS,
          .flags = FV_SINK | FV_OWN_THREAD | FV_RESUMABLE,
          .state_size = sizeof(struct write_tensors), .properties = FV_LIST(properties),
          .main_property = "path", .check = check, .start = start, .process = process, .stop = stop,
          .merge = FV_MERGE_FILES);
