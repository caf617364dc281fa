#include "model/labels.h"

#include "base/document.h"

#include <string.h>

static const char *const coco[] = {"person",        "bicycle",      "car",
                                   "motorcycle",    "airplane",     "bus",
                                   "train",         "truck",        "boat",
                                   "traffic light", "fire hydrant", "stop sign",
                                   "parking meter", "bench",        "bird",
                                   "cat",           "dog",          "horse",
                                   "sheep",         "cow",          "elephant",
                                   "bear",          "zebra",        "giraffe",
                                   "backpack",      "umbrella",     "handbag",
                                   "tie",           "suitcase",     "frisbee",
                                   "skis",          "snowboard",    "sports ball",
                                   "kite",          "baseball bat", "baseball glove",
                                   "skateboard",    "surfboard",    "tennis racket",
                                   "bottle",        "wine glass",   "cup",
                                   "fork",          "knife",        "spoon",
                                   "bowl",          "banana",       "apple",
                                   "sandwich",      "orange",       "broccoli",
                                   "carrot",        "hot dog",      "pizza",
                                   "donut",         "cake",         "chair",
                                   "couch",         "potted plant", "bed",
                                   "dining table",  "toilet",       "tv",
                                   "laptop",        "mouse",        "remote",
                                   "keyboard",      "cell phone",   "microwave",
                                   "oven",          "toaster",      "sink",
                                   "refrigerator",  "book",         "clock",
                                   "vase",          "scissors",     "teddy bear",
                                   "hair drier",    "toothbrush"};

fv_texts fv_coco_labels(void)
{
    return (fv_texts){coco, G_N_ELEMENTS(coco)};
}

/* COCO's labels at their category ids, some of which were never used. */
static fv_texts coco_by_id(fv_arena *arena)
{
    static const size_t unused[] = {0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83};
    const size_t count = G_N_ELEMENTS(coco) + G_N_ELEMENTS(unused);
    const char **labels = FV_ARENA_NEW(arena, const char *, count);
    for (size_t id = 0, gaps = 0; id < count; id++) {
        const bool gap = gaps < G_N_ELEMENTS(unused) && unused[gaps] == id;
        labels[id] = gap ? "" : coco[id - gaps];
        gaps += gap;
    }
    return (fv_texts){labels, count};
}

static fv_texts read_list(fv_report *report, const fv_value *list)
{
    const char **labels = FV_ARENA_NEW(report->arena, const char *, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const bool text = fv_value_expect(report, list->items[i], FV_VALUE_TEXT, "a label", "text");
        labels[i] = text ? list->items[i]->text : "";
    }
    return (fv_texts){labels, list->count};
}

static fv_texts read_file(fv_report *report, const char *path, bool symbols, fv_place blame)
{
    const char *text = fv_read_small_text(report, path, blame);
    if (!text)
        return (fv_texts){0};
    if (!g_utf8_validate(text, -1, NULL)) {
        fv_report_error(report, blame, "'%s' is not UTF-8 text; save it as UTF-8", path);
        return (fv_texts){0};
    }
    /* As bytes, or else the rest of the text is validated again for each line. */
    g_auto(GStrv) lines = g_regex_split_simple("\\r\\n?|\\n", text, G_REGEX_RAW, 0);
    size_t count = 0;
    for (size_t i = 0; lines[i]; i++) {
        if ((symbols && strcmp(lines[i], " ") == 0) || *g_strstrip(lines[i]))
            count = i + 1;
    }
    if (count == 0)
        fv_report_error(report, blame, "'%s' is empty; put one label on each line", path);
    const char **labels = FV_ARENA_NEW(report->arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        labels[i] = fv_arena_take(report->arena, g_strdup(lines[i]));
        if (!*labels[i])
            fv_report_error(report, (fv_place){path, (int32_t)i + 1, 1},
                            "a blank line would shift the classes after it; remove it, or name "
                            "its class");
    }
    return (fv_texts){labels, count};
}

static fv_texts read_file_once(fv_report *report, const char *path, bool symbols, fv_place blame)
{
    g_autofree char *key = g_strdup_printf("%d%s", symbols, path);
    fv_texts *labels = g_hash_table_lookup(report->labels, key);
    if (labels)
        return *labels;
    const size_t errors_before = report->error_count;
    labels = FV_ARENA_NEW(report->arena, fv_texts, 1);
    *labels = read_file(report, path, symbols, blame);
    if (report->error_count == errors_before)
        g_hash_table_insert(report->labels,
                            (char *)fv_arena_take(report->arena, g_steal_pointer(&key)), labels);
    return *labels;
}

fv_texts fv_labels_read(fv_report *report, const fv_value *value, bool symbols)
{
    if (fv_value_is_blank(value))
        return (fv_texts){0};
    if (value->kind == FV_VALUE_LIST)
        return read_list(report, value);
    if (!fv_value_expect(report, value, FV_VALUE_TEXT, "'labels'",
                         "coco, coco91, a list or a file"))
        return (fv_texts){0};
    if (strcmp(value->text, "coco") == 0)
        return fv_coco_labels();
    if (strcmp(value->text, "coco91") == 0)
        return coco_by_id(report->arena);
    const char *path = fv_value_path(report->arena, value);
    return fv_report_excuses(report, path) ? (fv_texts){0}
                                           : read_file_once(report, path, symbols, value->place);
}

bool fv_labels_include(fv_texts labels, const char *label)
{
    for (size_t i = 0; i < labels.count; i++) {
        if (strcmp(labels.items[i], label) == 0 || strcmp(labels.items[i], "*") == 0)
            return true;
    }
    return labels.count == 0;
}
