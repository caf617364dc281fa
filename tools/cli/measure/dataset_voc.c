/* Labels in Pascal VOC's format: an XML file for each picture. */
#include "measure/dataset.h"

#include <math.h>
#include <string.h>

enum {
    MAX_FILE_BYTES = 16 << 20,
};

/* What one file has said so far. */
struct file {
    dataset_t *dataset;
    GString *path; /* of the open element, as in "/annotation/object/name" */
    char *picture, *name;
    struct picture_size size;
    bool counts_from_one, difficult;
    double corners[4];
    GArray *truths;
};

static void clear_file(struct file *file)
{
    g_string_free(file->path, TRUE);
    g_free(file->picture);
    g_free(file->name);
    g_array_unref(file->truths);
}

static bool is_at(const struct file *file, const char *path)
{
    const char *inside = strchr(file->path->str + (file->path->len > 0), '/');
    return inside && g_str_equal(inside + 1, path);
}

static void refuse(GError **error, const char *problem)
{
    g_set_error_literal(error, G_MARKUP_ERROR, G_MARKUP_ERROR_INVALID_CONTENT, problem);
}

static void open_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *name,
                         G_GNUC_UNUSED const char **keys, G_GNUC_UNUSED const char **values,
                         void *user, GError **error)
{
    struct file *file = user;
    if (file->path->len == 0 && !g_str_equal(name, "annotation"))
        refuse(error, "it does not start with <annotation>; export the labels as Pascal VOC, COCO "
                      "or YOLO");
    g_string_append_printf(file->path, "/%s", name);
    if (!is_at(file, "object"))
        return;
    g_clear_pointer(&file->name, g_free);
    file->difficult = false;
    for (int i = 0; i < 4; i++)
        file->corners[i] = NAN;
}

static void take_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *bytes, size_t size,
                      void *user, G_GNUC_UNUSED GError **error)
{
    static const char *const corners[] = {"object/bndbox/xmin", "object/bndbox/ymin",
                                          "object/bndbox/xmax", "object/bndbox/ymax"};
    struct file *file = user;
    g_autofree char *text = g_strstrip(g_strndup(bytes, size));
    if (!*text)
        return;
    char *end;
    double number = g_ascii_strtod(text, &end);
    number = *end || !isfinite(number) ? NAN : number;
    const int32_t side = number > 0 && number <= FV_MAX_IMAGE_SIDE ? (int32_t)number : 0;
    for (int i = 0; i < 4; i++)
        file->corners[i] = is_at(file, corners[i]) ? number : file->corners[i];
    if (is_at(file, "size/width"))
        file->size.width = side;
    else if (is_at(file, "size/height"))
        file->size.height = side;
    else if (is_at(file, "object/difficult"))
        file->difficult = number > 0 || g_ascii_strcasecmp(text, "true") == 0;
    else if (is_at(file, "source/database"))
        file->counts_from_one = g_str_has_prefix(text, "The VOC");
    else if (is_at(file, "filename") && !file->picture)
        file->picture = g_steal_pointer(&text);
    else if (is_at(file, "object/name") && !file->name)
        file->name = g_steal_pointer(&text);
}

static void close_element(G_GNUC_UNUSED GMarkupParseContext *context, const char *name, void *user,
                          GError **error)
{
    struct file *file = user;
    const double *at = file->corners;
    if (is_at(file, "object") && !(file->name && at[2] >= at[0] && at[3] >= at[1])) {
        refuse(error, "an <object> needs a <name>, and a <bndbox> with the numbers <xmin>, <ymin>, "
                      "<xmax> and <ymax>");
    } else if (is_at(file, "object")) {
        const struct annotation truth = {.class_id = dataset_add_class(file->dataset, file->name),
                                         .x = at[0],
                                         .y = at[1],
                                         .width = at[2] - at[0],
                                         .height = at[3] - at[1],
                                         .ignored = file->difficult};
        g_array_append_val(file->truths, truth);
    }
    g_string_truncate(file->path, file->path->len - strlen(name) - 1);
}

static fv_status parse(const char *path, struct file *file)
{
    static const GMarkupParser parser = {
        .start_element = open_element, .end_element = close_element, .text = take_text};
    g_autofree char *text = NULL;
    FV_TRY(read_text_file(path, MAX_FILE_BYTES, &text));
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&parser, G_MARKUP_TREAT_CDATA_AS_TEXT, file, NULL);
    g_autoptr(GError) error = NULL;
    if (g_markup_parse_context_parse(context, text, -1, &error) &&
        g_markup_parse_context_end_parse(context, &error))
        return FV_OK;
    int line;
    g_markup_parse_context_get_position(context, &line, NULL);
    return fv_fail(FV_INVALID, "%s:%d: error: %s", path, line, error->message);
}

/* The challenge's own files name the first and the last pixel, from 1. Labelling tools write the
 * box's edges. */
static void add_truths(dataset_t *dataset, const struct file *file)
{
    for (guint i = 0; i < file->truths->len; i++) {
        struct annotation truth = g_array_index(file->truths, struct annotation, i);
        truth.picture = dataset->paths->len - 1;
        truth.x -= file->counts_from_one;
        truth.y -= file->counts_from_one;
        truth.width += file->counts_from_one;
        truth.height += file->counts_from_one;
        truth.area = truth.width * truth.height;
        g_array_append_val(dataset->truths, truth);
    }
}

/* Its path from `folder`, with no extension. */
static char *id_of(const char *path, const char *folder)
{
    const char *name = path + strlen(folder) + 1;
    return g_strndup(name, strrchr(name, '.') - name);
}

static GHashTable *index_by_id(const GPtrArray *paths, const char *folder)
{
    GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < paths->len; i++)
        g_hash_table_insert(index, id_of(paths->pdata[i], folder), paths->pdata[i]);
    return index;
}

/* Those of the split's list, or with no list those of all labels. */
static fv_status list_ids(const char *root, const char *split, const GPtrArray *labels,
                          const char *folder, GPtrArray *ids, bool *listed)
{
    g_autofree char *pattern =
        g_strdup_printf("ImageSets/Main/%s.txt", split ? split : "{[Vv]al,[Vv]alid,[Vv]alidation}");
    g_autofree char *list = dataset_first_match(root, pattern);
    g_autofree char *other = dataset_first_match(root, "ImageSets/Main/*.txt");
    *listed = list != NULL;
    if (!list && split && other)
        return fv_fail(FV_INVALID, "%s has no %s; give --split the name of a list there", root,
                       pattern);
    fv_log(FV_LOG_INFO, list ? "the pictures are those in %s" : "the labels are all those in %s",
           list ? list : folder);
    for (guint i = 0; !list && i < labels->len; i++)
        g_ptr_array_add(ids, id_of(labels->pdata[i], folder));
    g_auto(GStrv) lines = NULL;
    if (list)
        FV_TRY(dataset_read_lines(list, &lines));
    for (char **line = lines; line && *line; line++) {
        if (**line)
            g_ptr_array_add(ids, g_strdup(*line));
    }
    return FV_OK;
}

char *dataset_find_voc(const char *root, const char *split)
{
    g_autofree char *pattern =
        g_strdup_printf("{[Aa]nnotations,labels,%s,.}", split ? split : "val,valid");
    g_autoptr(GPtrArray) folders = dataset_glob(root, pattern);
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *file = dataset_first_match(folders->pdata[i], "*.xml");
        if (file)
            return g_canonicalize_filename(folders->pdata[i], NULL);
    }
    return NULL;
}

fv_status dataset_read_voc(dataset_t *dataset, const char *root, const char *folder,
                           const struct dataset_options *options)
{
    g_autofree char *usual = dataset_first_match(folder, "{../JPEGImages,../images,images}/");
    g_autofree char *home = g_canonicalize_filename(options->images ? options->images
                                                    : usual         ? usual
                                                                    : folder,
                                                    NULL);
    g_autoptr(GPtrArray) labels = dataset_find_files(folder, "\\.xml$");
    g_autoptr(GPtrArray) pictures = dataset_find_files(home, PICTURE_NAME);
    g_autoptr(GHashTable) labels_by_id = index_by_id(labels, folder);
    g_autoptr(GHashTable) pictures_by_id = index_by_id(pictures, home);
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    bool listed;
    FV_TRY(list_ids(root, options->split, labels, folder, ids, &listed));

    g_autofree char *absent = NULL;
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < ids->len; i++) {
        __attribute__((cleanup(clear_file))) struct file file = {
            .dataset = dataset,
            .path = g_string_new(NULL),
            .truths = g_array_new(FALSE, FALSE, sizeof(struct annotation))};
        const char *own = g_hash_table_lookup(labels_by_id, ids->pdata[i]);
        if (own)
            FV_TRY(parse(own, &file));
        g_autofree char *named =
            file.picture ? g_path_get_basename(g_strdelimit(file.picture, "\\", '/')) : NULL;
        if (named && strrchr(named, '.'))
            *strrchr(named, '.') = '\0';
        char *picture = g_hash_table_lookup(pictures_by_id, ids->pdata[i]);
        picture = picture || !named ? picture : g_hash_table_lookup(pictures_by_id, named);
        if (picture) {
            g_hash_table_add(used, picture);
            dataset_add_picture(dataset, picture, file.size);
            add_truths(dataset, &file);
        } else if (!absent) {
            absent = g_strdup_printf("that of %s", own ? own : (char *)ids->pdata[i]);
        }
    }
    const guint labelled = dataset->paths->len;
    FV_TRY(dataset_check_missing(options, ids->len - labelled, ids->len, absent));
    for (guint i = 0; !listed && i < pictures->len; i++) {
        if (!g_hash_table_contains(used, pictures->pdata[i]))
            dataset_add_picture(dataset, pictures->pdata[i], (struct picture_size){0});
    }
    dataset_tell_unlabelled(dataset, dataset->paths->len - labelled);
    return FV_OK;
}
