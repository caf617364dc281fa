#include "model/ultralytics.h"

#include "base/document.h"
#include "model/engines.h"

#include <jansson.h>
#include <string.h>

#define MASK_COEFFICIENTS 32

enum {
    OBJECT_COLUMNS = 6, /* a box, a score and a class */
};

static void add_entry(void *metadata, const char *key, const char *value)
{
    g_hash_table_insert(metadata, g_strdup(key),
                        g_strndup(value, strnlen(value, FV_MAX_FILE_BYTES)));
}

/* `*columns` is the length of the first output's last axis, or 0 if that is dynamic. */
static GHashTable *read_metadata(const GPtrArray *engines, const char *path, uint64_t *columns)
{
    fv_model_metadata metadata = {
        .add = add_entry, .user = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    for (guint i = 0; i < engines->len; i++) {
        const fv_engine *engine = engines->pdata[i];
        if (engine->read_metadata && fv_engine_reads(engine, path))
            engine->read_metadata(path, &metadata);
    }
    *columns = (uint64_t)metadata.output_columns;
    return metadata.user;
}

static bool says(GHashTable *metadata, const char *key, const char *part)
{
    const char *value = g_hash_table_lookup(metadata, key);
    return value && strstr(value, part);
}

/* Only late versions name the head. */
static bool is_rtdetr(GHashTable *metadata)
{
    return says(metadata, "head", "RTDETR") || says(metadata, "description", "Ultralytics rtdetr");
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
                           : is_rtdetr(metadata)              ? "stretch"
                                                              : "letterbox, pad: 114");
    if (size)
        g_string_append_printf(card, ", width: %d, height: %d", number_at(size, 1),
                               number_at(size, 0));
    g_string_append(card, "}\n");
}

/* It gave a score for each class until, within 8.4, it came to give the best and its class. With
 * two classes, the two have one shape. */
static const char *rtdetr_decoder(GHashTable *metadata, uint64_t columns, size_t classes)
{
    const bool late = g_hash_table_contains(metadata, "head");
    if (columns == OBJECT_COLUMNS ? late || classes != 2 : late && !columns)
        return "end-to-end\n  units: fractions\n  columns: [cx, cy, w, h, score, class]";
    return classes == 2 && says(metadata, "version", "8.4.") ? NULL : "detr";
}

/* NULL if it has none. */
static const char *decoder_for(GHashTable *metadata, uint64_t columns, size_t classes)
{
    const char *task = g_hash_table_lookup(metadata, "task");
    if (!task)
        return columns == 5 + classes + MASK_COEFFICIENTS
                   ? "yolov5\n  masks: " G_STRINGIFY(MASK_COEFFICIENTS)
                   : "yolov5";
    if (!g_strv_contains((const char *[]){"detect", "segment", "pose", "obb", NULL}, task))
        return NULL;
    if (is_rtdetr(metadata))
        return rtdetr_decoder(metadata, columns, classes);
    /* Exports of YOLOv10 from before 8.4 don't say that they are end to end. */
    const bool suppressed = says(metadata, "end2end", "True") ||
                            says(metadata, "args", "'nms': True") || columns == OBJECT_COLUMNS ||
                            (!columns && !g_hash_table_contains(metadata, "end2end") &&
                             says(metadata, "description", "Ultralytics YOLOv10"));
    return suppressed ? "end-to-end" : "yolov8";
}

static void append_decoder(GString *card, GHashTable *metadata, const char *decoder,
                           const fv_value *keypoints)
{
    if (!decoder)
        return;
    g_string_append_printf(card, "  decoder: %s\n", decoder);
    if (says(metadata, "task", "pose") && keypoints)
        g_string_append_printf(card, "  keypoints: %d\n  keypoint_scores: %s\n",
                               number_at(keypoints, 0),
                               number_at(keypoints, 1) == 3 ? "true" : "false");
    if (says(metadata, "task", "segment"))
        g_string_append_printf(card, "  masks: %d\n", MASK_COEFFICIENTS);
    if (says(metadata, "task", "obb"))
        g_string_append(card, "  oriented: true\n");
}

char *fv_ultralytics_card(const GPtrArray *engines, const char *path)
{
    uint64_t columns;
    g_autoptr(GHashTable) metadata = read_metadata(engines, path, &columns);
    g_autoptr(fv_report) report = fv_report_new();
    const fv_value *names = items_of(report, metadata, "names");
    if (!names || !g_hash_table_contains(metadata, "stride"))
        return NULL;
    GString *card = g_string_new(NULL);
    append_input(card, metadata, items_of(report, metadata, "imgsz"));
    g_string_append(card, "output:\n");
    append_decoder(card, metadata, decoder_for(metadata, columns, names->count),
                   items_of(report, metadata, "kpt_shape"));

    json_auto_t *labels = json_array();
    for (size_t i = 0; i < names->count; i++)
        json_array_append_new(labels, json_string(names->items[i]->text));
    char *list = json_dumps(labels, 0);
    g_string_append_printf(card, "  labels: %s\n", list);
    free(list);
    return g_string_free(card, FALSE);
}
