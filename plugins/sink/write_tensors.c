#include <fovea/plugin.h>

#include "sink/whole_file.h"

#include <glib.h>
#include <jansson.h>
#include <string.h>

struct write_tensors {
    const char *path;
};

static const fv_property properties[] = {
    FV_OUTPUT_PATH(struct write_tensors, path, .required = true,
                   .help =
                       "The safetensors file for each frame, such as \"out/{frame}.safetensors\""),
};

static const char *const dtypes[] = {
    [FV_FLOAT32] = "F32", [FV_FLOAT16] = "F16", [FV_UINT8] = "U8",
    [FV_INT8] = "I8",     [FV_INT32] = "I32",   [FV_INT64] = "I64"};

static fv_status check(fv_node *node, const void *state)
{
    if (strcmp(((const struct write_tensors *)state)->path, "-") == 0)
        return fv_node_reject(node, "path",
                              "each frame needs a file; give a path with {frame} or {stem} in it");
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

static fv_status process(fv_node *node, void *state, fv_packet *packet)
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

    g_autofree char *path = NULL;
    FV_TRY(fv_node_output_path(node, ((struct write_tensors *)state)->path, packet, &path));
    return whole_file_save(path, file->str, file->len);
}

FV_PLUGIN(.name = "write_tensors",
          .help = "Save a model's outputs as they are, a file for each frame", .needs = FV_TENSORS,
          .flags = FV_SINK | FV_OWN_THREAD | FV_RESUMABLE,
          .state_size = sizeof(struct write_tensors), .properties = FV_LIST(properties),
          .main_property = "path", .check = check, .process = process);
