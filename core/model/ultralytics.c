#include "model/ultralytics.h"

#include "base/document.h"

#include <fovea/guess.h>

#include <jansson.h>
#include <string.h>

#define MASK_COEFFICIENTS 32

enum {
    OBJECT_COLUMNS = 6, /* a box, a score and a class */
};

static bool says(GHashTable *metadata, const char *key, const char *part)
{
    const char *value = g_hash_table_lookup(metadata, key);
    return value && strstr(value, part);
}

/* Only late versions name the head. No YOLO has as few cells as these columns. */
static bool is_rtdetr(GHashTable *metadata, int64_t columns, size_t classes)
{
    const char *description = g_hash_table_lookup(metadata, "description");
    return says(metadata, "head", "RTDETR") ||
           (description && g_regex_match_simple("^Ultralytics \\S*rt-?detr", description,
                                                G_REGEX_CASELESS | G_REGEX_RAW, 0)) ||
           (says(metadata, "task", "detect") && !g_hash_table_contains(metadata, "head") &&
            columns == 4 + (int64_t)classes && columns != OBJECT_COLUMNS &&
            !says(metadata, "description", "Ultralytics YOLO"));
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

static void append_input(GString *card, GHashTable *metadata, int64_t columns, size_t classes,
                         const fv_value *size)
{
    const bool grey = g_strcmp0(g_hash_table_lookup(metadata, "channels"), "1") == 0;
    /* YOLOv5's classifiers, and the first of YOLOv8's, are normalised and name no task. */
    const bool old_classifier =
        !g_hash_table_contains(metadata, "task") && columns == (int64_t)classes;
    g_string_append_printf(card, "input: {color: %s, %s, fit: %s", grey ? "gray" : "rgb",
                           old_classifier ? FV_IMAGENET_RGB : FV_UNIT_RANGE,
                           old_classifier                          ? "cover"
                           : says(metadata, "task", "classify")    ? "cover, method: antialias"
                           : is_rtdetr(metadata, columns, classes) ? "stretch"
                                                                   : "letterbox, pad: 114");
    if (size)
        g_string_append_printf(card, ", width: %d, height: %d", number_at(size, 1),
                               number_at(size, 0));
    g_string_append(card, "}\n");
}

/* It gave a score for each class until, within 8.4, it came to give the best and its class. With
 * two classes, the two have one shape. */
static const char *rtdetr_decoder(GHashTable *metadata, int64_t columns, size_t classes)
{
    const bool late = g_hash_table_contains(metadata, "head");
    if (columns == OBJECT_COLUMNS ? late || classes != 2 : late && !columns)
        return "end-to-end\n  units: fractions\n  columns: [cx, cy, w, h, score, class]";
    return classes == 2 && says(metadata, "version", "8.4.") ? NULL : "detr";
}

/* NULL if it has none, or only a run of the model can tell. */
static const char *decoder_for(GHashTable *metadata, int64_t columns, size_t classes)
{
    const char *task = g_hash_table_lookup(metadata, "task");
    /* YOLOv9 and the first YOLOv8 write the same two entries as YOLOv5. */
    const int64_t rest = columns - 5 - (int64_t)classes;
    if (!task)
        return rest == 0                   ? "yolov5"
               : rest == MASK_COEFFICIENTS ? "yolov5\n  masks: " G_STRINGIFY(MASK_COEFFICIENTS)
                                           : NULL;
    if (!g_strv_contains((const char *[]){"detect", "segment", "pose", "obb", NULL}, task))
        return NULL;
    if (is_rtdetr(metadata, columns, classes))
        return rtdetr_decoder(metadata, columns, classes);
    /* Exports of YOLOv10 from before 8.4 don't say that they are end to end. */
    const bool suppressed =
        says(metadata, "end2end", "True") || says(metadata, "args", "'nms': True") ||
        (!g_hash_table_contains(metadata, "end2end") && (!columns || columns == OBJECT_COLUMNS) &&
         says(metadata, "description", "Ultralytics YOLOv10"));
    /* A YOLOv10 or an RT-DETR, under another name. */
    if (!suppressed && columns == OBJECT_COLUMNS)
        return NULL;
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

char *fv_ultralytics_card(const struct fv_metadata *said)
{
    GHashTable *metadata = said->entries;
    const int64_t columns = said->output_columns;
    g_autoptr(fv_report) report = fv_report_new();
    const fv_value *names = items_of(report, metadata, "names");
    if (!names || !g_hash_table_contains(metadata, "stride"))
        return NULL;
    GString *card = g_string_new(NULL);
    append_input(card, metadata, columns, names->count, items_of(report, metadata, "imgsz"));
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
