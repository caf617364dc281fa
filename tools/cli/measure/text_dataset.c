#include "measure/text_dataset.h"

#include <string.h>

enum {
    MAX_FILE_BYTES = 256 << 20,
};

struct reading {
    const struct dataset_options *options;
    const char *folder;
    GPtrArray *paths, *truths;
    GHashTable *by_name; /* the words of each picture that has been named */
    GPtrArray *missing;  /* those names that are of no file */
};

static char *find_picture(const struct reading *reading, const char *name, bool has_extension)
{
    g_autofree char *inside = g_build_filename(reading->folder, "images", NULL);
    g_autofree char *above = g_build_filename(reading->folder, "..", NULL);
    const char *given = reading->options->images;
    const char *const *folders =
        given ? FV_CHOICES(given) : FV_CHOICES(reading->folder, inside, above);
    for (; *folders; folders++) {
        for (const char *const *extension =
                 has_extension ? FV_CHOICES("")
                               : FV_CHOICES(".jpg", ".png", ".jpeg", ".JPG", ".PNG", ".JPEG",
                                            ".bmp", ".gif", ".tif", ".webp");
             *extension; extension++) {
            g_autofree char *path = g_path_is_absolute(name)
                                        ? g_strconcat(name, *extension, NULL)
                                        : g_strconcat(*folders, "/", name, *extension, NULL);
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
                return g_steal_pointer(&path);
        }
    }
    return NULL;
}

/* Moves the words to those of the picture. */
static void add_words(const struct reading *reading, const char *name, bool has_extension,
                      GArray *words)
{
    GArray *all = g_hash_table_lookup(reading->by_name, name);
    if (!all) {
        g_hash_table_insert(reading->by_name, g_strdup(name), all = words_new());
        char *path = find_picture(reading, name, has_extension);
        g_ptr_array_add(path ? reading->paths : reading->missing, path ? path : g_strdup(name));
        if (path)
            g_ptr_array_add(reading->truths, g_array_ref(all));
    }
    gsize count;
    g_autofree struct word *moved = g_array_steal(words, &count);
    g_array_append_vals(all, moved, (guint)count);
}

/* ICDAR names a picture's labels gt_NAME.txt. */
static char *picture_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    const char *stem = name + 3 * g_str_has_prefix(name, "gt_"), *dot = strrchr(stem, '.');
    return g_strndup(stem, dot ? (size_t)(dot - stem) : strlen(stem));
}

static fv_status read_file(const struct reading *reading, const char *path, bool named_by_user)
{
    g_autofree char *text = NULL;
    FV_TRY(read_text_file(path, MAX_FILE_BYTES, &text));
    const bool has_rows = named_by_user || strchr(text, '\t');
    g_autoptr(GArray) words = words_new();
    guint number = 1;
    for (char *rest = text, *line; (line = strsep(&rest, "\n")); number++) {
        if (!line[strspn(line, " \t")])
            continue;
        g_autofree char *picture = NULL;
        if ((has_rows ? text_labels_read_row(line, &picture, words)
                      : text_labels_read_icdar(line, words)) != FV_OK)
            return fv_fail(FV_INVALID, "%s:%u: %s", path, number, fv_error_message());
        if (has_rows)
            add_words(reading, picture, true, words);
    }
    g_autofree char *stem = picture_of(path);
    if (!has_rows)
        add_words(reading, stem, false, words);
    return FV_OK;
}

static fv_status read_folder(const struct reading *reading)
{
    for (const char *const *pattern =
             FV_CHOICES("{labels.tsv,labels.txt,Label.txt}", "{labels,gt}/*.txt", "*.txt");
         *pattern; pattern++) {
        g_autoptr(GPtrArray) files = dataset_glob(reading->folder, *pattern);
        for (guint i = 0; i < files->len; i++)
            FV_TRY(read_file(reading, files->pdata[i], false));
        if (files->len)
            break;
    }
    return FV_OK;
}

fv_status text_dataset_load(const char *path, const struct dataset_options *options,
                            GPtrArray *paths, GPtrArray *truths)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fv_fail(FV_INVALID, "there is no dataset %s", path);
    const bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *folder = is_folder ? g_strdup(path) : g_path_get_dirname(path);
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) missing = g_ptr_array_new_with_free_func(g_free);
    const struct reading reading = {options, folder, paths, truths, by_name, missing};
    FV_TRY(is_folder ? read_folder(&reading) : read_file(&reading, path, true));
    if (g_hash_table_size(by_name) == 0)
        return fv_fail(FV_INVALID,
                       "%s has no labelled text; give a file with a row for each picture, or a "
                       "folder with images/ and ICDAR's labels/",
                       path);
    return dataset_check_missing(options, missing->len, g_hash_table_size(by_name),
                                 missing->len ? missing->pdata[0] : NULL);
}
