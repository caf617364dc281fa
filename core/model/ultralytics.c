#include "model/ultralytics.h"

#include "base/document.h"
#include "model/protobuf.h"

#include <jansson.h>
#include <string.h>

/* Field numbers from onnx.proto. */
enum {
    MODEL_METADATA = 14,
    ENTRY_KEY = 1,
    ENTRY_VALUE = 2,
};

enum {
    MASK_COEFFICIENTS = 32,
};

static char *text_of(struct fv_span entry, uint64_t number)
{
    const struct fv_span text = fv_proto_find(entry, number).content;
    return g_strndup(text.at ? (const char *)text.at : "",
                     MIN(text.end - text.at, FV_MAX_FILE_BYTES));
}

static GHashTable *read_metadata(const char *path)
{
    GHashTable *metadata = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    uint8_t *bytes = file ? (uint8_t *)g_mapped_file_get_contents(file) : NULL;
    struct fv_span model = {bytes, bytes ? bytes + g_mapped_file_get_length(file) : NULL};
    for (struct fv_field field; fv_proto_next(&model, &field);) {
        if (field.number == MODEL_METADATA)
            g_hash_table_insert(metadata, text_of(field.content, ENTRY_KEY),
                                text_of(field.content, ENTRY_VALUE));
    }
    return metadata;
}

static bool says(GHashTable *metadata, const char *key, const char *part)
{
    const char *value = g_hash_table_lookup(metadata, key);
    return value && strstr(value, part);
}

/* Python's lists and dictionaries read as YAML. NULL unless it is one of plain values. */
static const fv_value *items_of(fv_report *report, GHashTable *metadata, const char *key)
{
    const char *text = g_hash_table_lookup(metadata, key);
    const fv_value *value =
        text ? fv_document_parse(report, text, strlen(text), &(fv_value){.place.file = key}) : NULL;
    for (size_t i = 0; value && i < value->count; i++) {
        if (value->items[i]->kind != FV_VALUE_TEXT)
            return NULL;
    }
    return value && value->count ? value : NULL;
}

static int number_at(const fv_value *list, size_t index)
{
    return (int)g_ascii_strtoll(list->items[MIN(index, list->count - 1)]->text, NULL, 10);
}

static void append_input(GString *card, GHashTable *metadata, const fv_value *size)
{
    const bool grey = g_strcmp0(g_hash_table_lookup(metadata, "channels"), "1") == 0;
    g_string_append_printf(card, "input: {color: %s, std: 255, fit: %s", grey ? "gray" : "rgb",
                           says(metadata, "task", "classify") ? "cover, method: antialias"
                           : says(metadata, "head", "RTDETR") ? "stretch"
                                                              : "letterbox, pad: 114");
    if (size)
        g_string_append_printf(card, ", width: %d, height: %d", number_at(size, 1),
                               number_at(size, 0));
    g_string_append(card, "}\n");
}

static void append_decoder(GString *card, GHashTable *metadata, const fv_value *keypoints)
{
    const bool suppressed =
        says(metadata, "end2end", "True") || says(metadata, "args", "'nms': True");
    /* Turned boxes have no decoder, and read as upright ones they would be wrong. */
    if (says(metadata, "task", "classify") || says(metadata, "task", "obb"))
        return;
    g_string_append_printf(card, "  decoder: %s\n",
                           !g_hash_table_contains(metadata, "task") ? "yolov5"
                           : says(metadata, "head", "RTDETR")       ? "detr"
                           : suppressed                             ? "end-to-end"
                                                                    : "yolov8");
    if (says(metadata, "task", "pose") && keypoints)
        g_string_append_printf(card, "  keypoints: %d\n  keypoint_scores: %s\n",
                               number_at(keypoints, 0),
                               number_at(keypoints, 1) == 3 ? "true" : "false");
    if (says(metadata, "task", "segment"))
        g_string_append_printf(card, "  ignore: %d\n", MASK_COEFFICIENTS);
}

char *fv_ultralytics_card(const char *path)
{
    g_autoptr(GHashTable) metadata = read_metadata(path);
    g_autoptr(fv_report) report = fv_report_new();
    const fv_value *names = items_of(report, metadata, "names");
    if (!names || !g_hash_table_contains(metadata, "stride"))
        return NULL;
    GString *card = g_string_new(NULL);
    append_input(card, metadata, items_of(report, metadata, "imgsz"));
    g_string_append(card, "output:\n");
    append_decoder(card, metadata, items_of(report, metadata, "kpt_shape"));

    json_auto_t *labels = json_array();
    for (size_t i = 0; i < names->count; i++)
        json_array_append_new(labels, json_string(names->items[i]->text));
    char *list = json_dumps(labels, 0);
    g_string_append_printf(card, "  labels: %s\n", list);
    free(list);
    return g_string_free(card, FALSE);
}
