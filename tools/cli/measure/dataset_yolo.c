/* Labels in YOLO's format: a text file for each picture, and a data.yaml or a list of names. */
#include "measure/label_rows.h"

#include <string.h>
#include <yaml.h>

#define NAME_FILES "{classes.txt,*.names,_darknet.labels}"
#define DATA_FILES "{data,dataset}.{yaml,yml}"

enum {
    MAX_YAML_BYTES = 1 << 20,
};

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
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
    if (!*text || index >= MAX_SET_CLASSES)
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

struct listing {
    GPtrArray *pictures;
    GPtrArray *folders; /* those that are taken whole */
};

/* CVAT writes a "data/" that is not there, and other tools the folders of their own machine. */
static char *locate(const char *line, const char *folder)
{
    for (const char *rest = line; rest; rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL) {
        g_autofree char *path = g_canonicalize_filename(rest, folder);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return g_canonicalize_filename(line, folder);
}

/* `place` is a folder, or a file with a picture's path on each line. */
static fv_status list_pictures(const char *place, struct listing *listing)
{
    if (g_file_test(place, G_FILE_TEST_IS_DIR)) {
        g_ptr_array_extend_and_steal(listing->pictures, dataset_find_files(place, PICTURE_NAME));
        g_ptr_array_add(listing->folders, g_strconcat(place, "/", NULL));
        return FV_OK;
    }
    g_auto(GStrv) lines = NULL;
    FV_TRY(dataset_read_lines(place, &lines));
    g_autofree char *folder = g_path_get_dirname(place);
    for (char **line = lines; *line; line++) {
        if (**line)
            g_ptr_array_add(listing->pictures, locate(g_strdelimit(*line, "\\", '/'), folder));
    }
    return FV_OK;
}

/* The validation part by any of its names, or else a set's only part. */
static const char *usual_split(yaml_document_t *yaml)
{
    static const char *const keys[] = {"val",  "valid", "validation", "Validation", "Val",
                                       "test", "Test",  "train",      "Train",      "default"};
    const char *found = "val";
    int count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autoptr(GPtrArray) places = values_of(yaml, keys[i]);
        if (places->len && g_ascii_tolower(*keys[i]) == 'v')
            return keys[i];
        if (places->len)
            found = count++ ? "val" : keys[i];
    }
    if (count == 1)
        fv_log(FV_LOG_INFO, "the set has no 'val', so its only part, '%s', is used", found);
    return found;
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
                            struct listing *listing)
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
        FV_TRY(list_pictures(place, listing));
    }
    return FV_OK;
}

static fv_status list_layout(const char *folder, const char *split, struct listing *listing)
{
    g_autofree char *pattern =
        split ? g_strdup_printf("{images/%s,%s/images,obj_%s_data,%s/}", split, split, split, split)
              : g_strdup("{images/val,images/valid,val/images,valid/images,obj_valid_data,val/"
                         ",valid/,images,.}");
    g_autofree char *place = dataset_first_match(folder, pattern);
    if (!place)
        return fv_fail(FV_INVALID, "%s has neither images/%s nor %s/images", folder, split, split);
    g_autofree char *plain = g_canonicalize_filename(place, NULL);
    if (!split)
        fv_log(FV_LOG_INFO, "the pictures are all those in %s", plain);
    return list_pictures(plain, listing);
}

/* The same path under labels/ or DOTA's labelTxt/ for images/, or else beside the picture. NULL if
 * there is none. */
static char *among_labels(const char *path)
{
    const char *images = g_strrstr(path, "/images/");
    for (const char *const *name = FV_CHOICES("labels", "labelTxt"); images && *name; name++) {
        g_autofree char *apart =
            g_strdup_printf("%.*s/%s/%s", (int)(images - path), path, *name, images + 8);
        if (g_file_test(apart, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&apart);
    }
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_strdup(path) : NULL;
}

static char *labels_of(const char *picture)
{
    const char *dot = strrchr(picture, '.');
    const int length = (int)(dot && !strchr(dot, '/') ? (size_t)(dot - picture) : strlen(picture));
    g_autofree char *beside = g_strdup_printf("%.*s.txt", length, picture);
    return among_labels(beside);
}

/* Their objects would go uncounted, and the score would be of another set than it seems. */
static guint count_labels_with_no_picture(const struct listing *listing, const GPtrArray *labels,
                                          char **example)
{
    g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < labels->len; i++) {
        if (labels->pdata[i])
            g_hash_table_add(used, labels->pdata[i]);
    }
    guint count = 0;
    for (guint i = 0; i < listing->folders->len; i++) {
        g_autofree char *folder = among_labels(listing->folders->pdata[i]);
        g_autoptr(GPtrArray) files = dataset_find_files(folder, "\\.txt$");
        for (guint j = 0; j < files->len; j++) {
            if (g_hash_table_contains(used, files->pdata[j]) || !label_rows_are_in(files->pdata[j]))
                continue;
            count++;
            if (!*example)
                *example = g_strdup_printf("that of %s", (char *)files->pdata[j]);
        }
    }
    return count;
}

static fv_status read_pictures(dataset_t *dataset, const struct listing *listing,
                               struct row_form form, const struct dataset_options *options)
{
    const GPtrArray *paths = listing->pictures;
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < paths->len; i++)
        g_ptr_array_add(labels, labels_of(paths->pdata[i]));
    if (!form.keypoints)
        label_rows_guess_form(labels, &form);
    dataset->fractions = !form.dota;
    dataset->numbered &= !form.dota;

    g_autofree char *absent = NULL;
    guint unlabelled = 0;
    for (guint i = 0; i < paths->len; i++) {
        if (!g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR)) {
            absent = absent ? absent : g_strdup(paths->pdata[i]);
            continue;
        }
        dataset_add_picture(dataset, paths->pdata[i], (struct picture_size){0});
        unlabelled += !labels->pdata[i];
        if (labels->pdata[i])
            FV_TRY(label_rows_read(dataset, labels->pdata[i], form));
    }
    dataset_tell_unlabelled(dataset, unlabelled);
    const guint total = paths->len + count_labels_with_no_picture(listing, labels, &absent);
    return dataset_check_missing(options, total - dataset->paths->len, total, absent);
}

static fv_status read_names(dataset_t *dataset, const char *folder, yaml_document_t *yaml)
{
    g_ptr_array_extend_and_steal(dataset->classes, values_of(yaml, "names"));
    g_autofree char *path = dataset_first_match(
        folder, "{.,labels,labels/*,images,val,valid,..,../labels,../..}/" NAME_FILES);
    if (dataset->classes->len == 0 && path) {
        g_auto(GStrv) lines = NULL;
        FV_TRY(dataset_read_lines(path, &lines));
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
    /* Darknet's obj.data only names the files beside it. */
    g_autofree char *meant = matches("\\.data$", path) ? g_path_get_dirname(path) : g_strdup(path);
    g_autofree char *whole = g_canonicalize_filename(meant, NULL);
    const bool is_folder = g_file_test(whole, G_FILE_TEST_IS_DIR);
    const bool is_yaml = !is_folder && matches("\\.ya?ml$", whole);
    if (!is_folder && !is_yaml && !matches("\\.txt$", whole))
        return fv_fail(FV_INVALID, "%s is no dataset; give a .json, a .yaml or a folder", path);
    g_autofree char *folder = is_folder ? g_strdup(whole) : g_path_get_dirname(whole);
    g_autofree char *own = is_yaml ? g_strdup(whole) : dataset_first_match(whole, DATA_FILES);
    /* One further up still has the names, but its splits are not what was asked for. Above a
     * folder with names of its own, it is another set's. */
    g_autofree char *own_names = is_folder ? dataset_first_match(folder, NAME_FILES) : NULL;
    g_autofree char *nearest =
        own || own_names ? g_strdup(own) : dataset_first_match(folder, "{.,..,../..}/" DATA_FILES);
    g_auto(yaml_document_t) yaml = {0};
    yaml_document_t *keys = &yaml;
    if (nearest)
        FV_TRY(read_yaml(nearest, keys));
    FV_TRY(read_names(dataset, folder, keys));

    const char *split = options->split ? options->split : own ? usual_split(keys) : "val";
    g_autoptr(GPtrArray) places = values_of(keys, split);
    g_autofree char *images =
        options->images ? g_canonicalize_filename(options->images, NULL) : NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    struct listing listing = {paths, folders};
    if (images || (!is_folder && !is_yaml))
        FV_TRY(list_pictures(images ? images : whole, &listing));
    else if (is_yaml || (own && places->len))
        FV_TRY(list_split(own, keys, split, &listing));
    else
        FV_TRY(list_layout(whole, options->split, &listing));
    g_autoptr(GPtrArray) shape = values_of(keys, "kpt_shape");
    struct row_form form = {.wanted = options->outlines};
    if (shape->len) {
        const guint64 count = g_ascii_strtoull(shape->pdata[0], NULL, 10);
        form.keypoints = (guint)CLAMP(count, 1, G_MAXUINT16);
        form.numbers_each = strcmp(shape->pdata[shape->len - 1], "2") == 0 ? 2 : 3;
    }
    return read_pictures(dataset, &listing, form, options);
}
