/* Labels in YOLO's format: a text file for each picture, and a data.yaml or a list of names. */
#include "measure/dataset.h"

#include <math.h>
#include <string.h>
#include <yaml.h>

#define PICTURE "\\.(jpe?g|jfif|mpo|png|webp|gif|hei[cf]|avif|bmp|tiff?|p[nbgp]m)$"
#define DATA_FILES "{data,dataset}.{yaml,yml}"

enum {
    MAX_FILE_BYTES = 64 << 20,
    MAX_YAML_BYTES = 1 << 20,
    MAX_CLASSES = 1000000,
    MAX_DEPTH = 8,
};

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static char *first_match(const char *folder, const char *pattern)
{
    g_autoptr(GPtrArray) paths = dataset_glob(folder, pattern);
    return paths->len ? g_strdup(paths->pdata[0]) : NULL;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_document_t, yaml_document_delete)

static fv_status read_yaml(const char *path, yaml_document_t *yaml)
{
    g_autofree char *text = NULL;
    FV_TRY(read_text_file(path, MAX_YAML_BYTES, &text));
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    const fv_status status =
        yaml_parser_load(&parser, yaml)
            ? FV_OK
            : fv_fail(FV_INVALID, "%s:%zu:%zu: %s; correct its YAML", path,
                      parser.problem_mark.line + 1, parser.problem_mark.column + 1, parser.problem);
    yaml_parser_delete(&parser);
    return status;
}

/* Empty unless the node is a scalar. */
static const char *text_of(yaml_document_t *yaml, int index)
{
    const yaml_node_t *node = yaml_document_get_node(yaml, index);
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static void put_value(GPtrArray *values, guint64 index, const char *text)
{
    if (!*text || index >= MAX_CLASSES)
        return;
    while (values->len <= index)
        g_ptr_array_add(values, g_strdup_printf("%u", values->len));
    g_free(values->pdata[index]);
    values->pdata[index] = g_strdup(text);
}

static void add_values(GPtrArray *values, yaml_document_t *yaml, int index)
{
    const yaml_node_t *node = yaml_document_get_node(yaml, index);
    if (node->type == YAML_SEQUENCE_NODE) {
        for (const int *item = node->data.sequence.items.start;
             item < node->data.sequence.items.top; item++)
            put_value(values, values->len, text_of(yaml, *item));
    } else if (node->type == YAML_MAPPING_NODE) {
        for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
             pair < node->data.mapping.pairs.top; pair++)
            put_value(values, g_ascii_strtoull(text_of(yaml, pair->key), NULL, 10),
                      text_of(yaml, pair->value));
    } else {
        put_value(values, 0, text_of(yaml, index));
    }
}

/* What a key at the top of a data.yaml holds: a scalar, a list, or a map from numbers. */
static GPtrArray *values_of(yaml_document_t *yaml, const char *key)
{
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    const yaml_node_t *root = yaml_document_get_root_node(yaml);
    if (!root || root->type != YAML_MAPPING_NODE)
        return values;
    for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
         pair < root->data.mapping.pairs.top; pair++) {
        if (strcmp(text_of(yaml, pair->key), key) == 0)
            add_values(values, yaml, pair->value);
    }
    return values;
}

static fv_status read_lines(const char *path, GStrv *lines)
{
    g_autofree char *text = NULL;
    FV_TRY(read_text_file(path, MAX_FILE_BYTES, &text));
    *lines = g_strsplit(text, "\n", -1);
    for (char **line = *lines; *line; line++)
        g_strstrip(*line);
    return FV_OK;
}

static void list_folder(const char *folder, int depth, GPtrArray *paths)
{
    g_autoptr(GPtrArray) entries = dataset_glob(folder, "*");
    for (guint i = 0; i < entries->len; i++) {
        if (matches(PICTURE, entries->pdata[i]))
            g_ptr_array_add(paths, g_strdup(entries->pdata[i]));
        else if (depth < MAX_DEPTH && g_file_test(entries->pdata[i], G_FILE_TEST_IS_DIR))
            list_folder(entries->pdata[i], depth + 1, paths);
    }
}

/* `place` is a folder, or a file with a picture's path on each line. */
static fv_status list_pictures(const char *place, GPtrArray *paths)
{
    if (g_file_test(place, G_FILE_TEST_IS_DIR)) {
        list_folder(place, 0, paths);
        return FV_OK;
    }
    g_auto(GStrv) lines = NULL;
    FV_TRY(read_lines(place, &lines));
    g_autofree char *folder = g_path_get_dirname(place);
    for (char **line = lines; *line; line++) {
        if (**line)
            g_ptr_array_add(paths, g_canonicalize_filename(g_strdelimit(*line, "\\", '/'), folder));
    }
    return FV_OK;
}

/* A set that has been moved has a stale 'path', and some exporters write one "../" too many. */
static char *resolve(const char *folder, const GPtrArray *root, const char *place)
{
    g_autofree char *base = g_canonicalize_filename(root->len ? root->pdata[0] : ".", folder);
    const char *shorter = g_str_has_prefix(place, "../") ? place + 3 : place;
    const char *const tries[][2] = {{place, base}, {shorter, folder}, {place, folder}};
    for (size_t i = 0; i < G_N_ELEMENTS(tries); i++) {
        g_autofree char *path = g_canonicalize_filename(tries[i][0], tries[i][1]);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static fv_status list_split(const char *path, yaml_document_t *yaml, const char *split,
                            GPtrArray *paths)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GPtrArray) root = values_of(yaml, "path");
    g_autoptr(GPtrArray) places = values_of(yaml, split);
    if (places->len == 0)
        return fv_fail(FV_INVALID, "%s names no pictures under '%s'; give another key with --split",
                       path, split);
    for (guint i = 0; i < places->len; i++) {
        g_autofree char *place = resolve(folder, root, g_strdelimit(places->pdata[i], "\\", '/'));
        if (!place)
            return fv_fail(FV_INVALID,
                           "%s: '%s' is %s, which is not there; correct it, or give the pictures' "
                           "folder with --images",
                           path, split, (char *)places->pdata[i]);
        FV_TRY(list_pictures(place, paths));
    }
    return FV_OK;
}

static fv_status list_layout(const char *folder, const char *split, GPtrArray *paths)
{
    g_autofree char *pattern =
        split ? g_strdup_printf("{images/%s,%s/images}", split, split)
              : g_strdup("{images/val,images/valid,val/images,valid/images,images,.}");
    g_autofree char *place = first_match(folder, pattern);
    if (!place)
        return fv_fail(FV_INVALID, "%s has neither images/%s nor %s/images", folder, split, split);
    g_autofree char *plain = g_canonicalize_filename(place, NULL);
    if (!split)
        fv_log(FV_LOG_INFO, "the pictures are all those in %s", plain);
    return list_pictures(plain, paths);
}

/* The same path under labels/ for images/, or else beside the picture. NULL if there is none. */
static char *labels_of(const char *picture)
{
    const char *dot = strrchr(picture, '.'), *images = g_strrstr(picture, "/images/");
    const int length = (int)(dot && !strchr(dot, '/') ? (size_t)(dot - picture) : strlen(picture));
    g_autofree char *beside = g_strdup_printf("%.*s.txt", length, picture);
    g_autofree char *apart = images ? g_strdup_printf("%.*s/labels/%s", (int)(images - picture),
                                                      picture, beside + (images - picture) + 8)
                                    : NULL;
    if (apart && g_file_test(apart, G_FILE_TEST_IS_REGULAR))
        return g_steal_pointer(&apart);
    return g_file_test(beside, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&beside) : NULL;
}

/* What follows the box in a row, by the set's `kpt_shape`; and what is wanted of that. */
struct row_form {
    guint keypoints, numbers_each;
    enum outline_kind wanted;
};

/* `numbers` are those after the class. Gives what is wrong, or NULL. */
static const char *read_outline(dataset_t *dataset, struct row_form form, const double *numbers,
                                guint count, struct annotation *annotation)
{
    const bool fits = form.keypoints                ? form.wanted == OUTLINE_KEYPOINTS
                      : form.wanted == OUTLINE_MASK ? count > 4
                                                    : form.wanted == OUTLINE_CORNERS && count == 8;
    if (!fits)
        return NULL;
    if (form.keypoints && count != 4 + form.keypoints * form.numbers_each)
        return "the numbers after the box are not those of 'kpt_shape'";
    struct outline *outline = outline_new(dataset->outlines);
    annotation->outline = outline;
    if (form.wanted == OUTLINE_MASK)
        outline_add_polygon(outline, numbers, count);
    for (guint i = 0; form.wanted == OUTLINE_CORNERS && i < count; i += 2)
        outline_add_point(outline, numbers[i], numbers[i + 1]);
    for (guint i = 4; form.keypoints && i < count; i += form.numbers_each) {
        const bool labelled =
            form.numbers_each == 3 ? numbers[i + 2] > 0 : numbers[i] >= 0 && numbers[i + 1] >= 0;
        outline_add_point(outline, labelled ? numbers[i] : NAN, numbers[i + 1]);
    }
    return NULL;
}

/* Gives what is wrong with the line, or NULL. A polygon's box is the one around it. */
static const char *read_row(dataset_t *dataset, const char *line, struct row_form form,
                            struct annotation *annotation)
{
    const bool keypoints = form.keypoints;
    g_autoptr(GArray) row = g_array_new(FALSE, FALSE, sizeof(double));
    for (char *end; *line; line = end + strspn(end, " \t")) {
        const double number = g_ascii_strtod(line, &end);
        if (end == line || !isfinite(number))
            return "this is not numbers with spaces between them";
        g_array_append_val(row, number);
    }
    const double *numbers = (double *)row->data;
    if (row->len < 5 || (!keypoints && row->len % 2 == 0))
        return "write a class, and then the centre's x and y, the width and the height";
    if (numbers[0] < 0 || numbers[0] >= MAX_CLASSES || numbers[0] != floor(numbers[0]))
        return "a class is a whole number from 0";
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    const bool outline = row->len > 5 && !keypoints;
    for (guint i = 0; i < (outline ? row->len - 1 : 2); i++) {
        const double half = outline ? 0 : numbers[i + 3] / 2;
        low[i % 2] = MIN(low[i % 2], numbers[i + 1] - half);
        high[i % 2] = MAX(high[i % 2], numbers[i + 1] + half);
    }
    *annotation = (struct annotation){.class_id = (guint)numbers[0],
                                      .x = low[0],
                                      .y = low[1],
                                      .width = high[0] - low[0],
                                      .height = high[1] - low[1],
                                      .area = NAN};
    if (MAX(high[0], high[1]) > 2 || annotation->width < 0 || annotation->height < 0)
        return "the box must be in fractions of the picture, from 0 to 1";
    return read_outline(dataset, form, numbers + 1, row->len - 1, annotation);
}

static fv_status read_labels(dataset_t *dataset, const char *path, struct row_form form)
{
    g_auto(GStrv) lines = NULL;
    FV_TRY(read_lines(path, &lines));
    for (size_t i = 0; lines[i]; i++) {
        if (!*lines[i])
            continue;
        struct annotation annotation;
        const char *problem = read_row(dataset, lines[i], form, &annotation);
        if (problem)
            return fv_fail(FV_INVALID, "%s:%zu: error: %s", path, i + 1, problem);
        while (dataset->numbered && dataset->classes->len <= annotation.class_id)
            g_ptr_array_add(dataset->classes, g_strdup_printf("%u", dataset->classes->len));
        if (annotation.class_id >= dataset->classes->len)
            return fv_fail(FV_INVALID, "%s:%zu: error: class %u is past the set's %u names", path,
                           i + 1, annotation.class_id, dataset->classes->len);
        annotation.picture = dataset->paths->len - 1;
        g_array_append_val(dataset->truths, annotation);
    }
    return FV_OK;
}

static fv_status read_pictures(dataset_t *dataset, const GPtrArray *paths, struct row_form form,
                               const struct dataset_options *options)
{
    const char *absent = NULL;
    guint unlabelled = 0;
    for (guint i = 0; i < paths->len; i++) {
        if (!g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR)) {
            absent = absent ? absent : paths->pdata[i];
            continue;
        }
        dataset_add_picture(dataset, paths->pdata[i], (struct picture_size){0});
        g_autofree char *labels = labels_of(paths->pdata[i]);
        unlabelled += !labels;
        if (labels)
            FV_TRY(read_labels(dataset, labels, form));
    }
    if (unlabelled && dataset->truths->len)
        fv_log(FV_LOG_INFO, "pictures with no file of labels count as empty: %u of %u", unlabelled,
               dataset->paths->len);
    return dataset_check_missing(options, paths->len - dataset->paths->len, paths->len, absent);
}

static fv_status read_names(dataset_t *dataset, const char *folder, yaml_document_t *yaml)
{
    g_ptr_array_extend_and_steal(dataset->classes, values_of(yaml, "names"));
    g_autofree char *path =
        first_match(folder, "{.,labels,labels/*,images,..,../labels,../..}/{classes.txt,*.names}");
    if (dataset->classes->len == 0 && path) {
        g_auto(GStrv) lines = NULL;
        FV_TRY(read_lines(path, &lines));
        for (char **line = lines; *line; line++) {
            if (**line)
                g_ptr_array_add(dataset->classes, g_strdup(*line));
        }
    }
    dataset->numbered = dataset->classes->len == 0;
    return FV_OK;
}

fv_status dataset_read_yolo(dataset_t *dataset, const char *path,
                            const struct dataset_options *options)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    const bool is_folder = g_file_test(whole, G_FILE_TEST_IS_DIR);
    const bool is_yaml = !is_folder && matches("\\.ya?ml$", whole);
    if (!is_folder && !is_yaml && !matches("\\.txt$", whole))
        return fv_fail(FV_INVALID, "%s is no dataset; give a .json, a .yaml or a folder", path);
    g_autofree char *folder = is_folder ? g_strdup(whole) : g_path_get_dirname(whole);
    g_autofree char *own = is_yaml ? g_strdup(whole) : first_match(whole, DATA_FILES);
    /* One further up still has the names, but its splits are not what was asked for. Above a
     * folder with names of its own, it is another set's. */
    g_autofree char *own_names = is_folder ? first_match(folder, "{classes.txt,*.names}") : NULL;
    g_autofree char *nearest =
        own || own_names ? g_strdup(own) : first_match(folder, "{.,..,../..}/" DATA_FILES);
    g_auto(yaml_document_t) yaml = {0};
    yaml_document_t *keys = &yaml;
    if (nearest)
        FV_TRY(read_yaml(nearest, keys));
    FV_TRY(read_names(dataset, folder, keys));

    const char *split = options->split ? options->split : "val";
    g_autoptr(GPtrArray) places = values_of(keys, split);
    g_autofree char *images =
        options->images ? g_canonicalize_filename(options->images, NULL) : NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (images || (!is_folder && !is_yaml))
        FV_TRY(list_pictures(images ? images : whole, paths));
    else if (is_yaml || (own && places->len))
        FV_TRY(list_split(own, keys, split, paths));
    else
        FV_TRY(list_layout(whole, options->split, paths));
    dataset->fractions = true;
    g_autoptr(GPtrArray) shape = values_of(keys, "kpt_shape");
    struct row_form form = {.wanted = options->outlines};
    if (shape->len) {
        const guint64 count = g_ascii_strtoull(shape->pdata[0], NULL, 10);
        form.keypoints = (guint)CLAMP(count, 1, G_MAXUINT16);
        form.numbers_each = strcmp(shape->pdata[shape->len - 1], "2") == 0 ? 2 : 3;
    }
    return read_pictures(dataset, paths, form, options);
}
