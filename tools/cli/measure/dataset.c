#include "measure/dataset.h"

#include <glob.h>
#include <math.h>
#include <string.h>

bool annotation_has_keypoints(const struct annotation *truth)
{
    const GArray *points = truth->outline ? truth->outline->points : NULL;
    for (guint i = 0; points && i < points->len; i++) {
        if (!isnan(g_array_index(points, fv_point, i).x))
            return true;
    }
    return false;
}

enum {
    MAX_TEXT_BYTES = 64 << 20,
    MAX_DEPTH = 8,
};

dataset_t *dataset_new(void)
{
    dataset_t *dataset = g_new0(dataset_t, 1);
    dataset->paths = g_ptr_array_new_with_free_func(g_free);
    dataset->sizes = g_array_new(FALSE, TRUE, sizeof(struct picture_size));
    dataset->classes = g_ptr_array_new_with_free_func(g_free);
    dataset->truths = g_array_new(FALSE, FALSE, sizeof(struct annotation));
    dataset->outlines = outlines_new();
    return dataset;
}

void dataset_free(dataset_t *dataset)
{
    g_ptr_array_unref(dataset->paths);
    g_array_unref(dataset->sizes);
    g_ptr_array_unref(dataset->classes);
    g_array_unref(dataset->truths);
    g_ptr_array_unref(dataset->outlines);
    g_free(dataset);
}

void dataset_add_picture(dataset_t *dataset, const char *path, struct picture_size size)
{
    g_ptr_array_add(dataset->paths, g_strdup(path));
    g_array_append_val(dataset->sizes, size);
}

void dataset_tell_unlabelled(const dataset_t *dataset, guint count)
{
    if (count && dataset->truths->len)
        fv_log(FV_LOG_INFO, "pictures with no file of labels count as empty: %u of %u", count,
               dataset->paths->len);
}

guint dataset_add_class(dataset_t *dataset, const char *name)
{
    guint index = dataset->classes->len;
    if (!g_ptr_array_find_with_equal_func(dataset->classes, name, g_str_equal, &index))
        g_ptr_array_add(dataset->classes, g_strdup(name));
    return index;
}

fv_status dataset_read_lines(const char *path, GStrv *lines)
{
    g_autofree char *text = NULL;
    FV_TRY(read_text_file(path, MAX_TEXT_BYTES, &text));
    *lines = g_strsplit(text, "\n", -1);
    for (char **line = *lines; *line; line++)
        g_strstrip(*line);
    return FV_OK;
}

GPtrArray *dataset_glob(const char *folder, const char *pattern)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    for (const char *at = folder; *at; at++)
        g_string_append_printf(whole, "%s%c", strchr("*?[]{},\\", *at) ? "\\" : "", *at);
    g_string_append_printf(whole, "%s%s", g_str_has_suffix(folder, "/") ? "" : "/", pattern);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    glob_t matches = {0};
    const bool matched = glob(whole->str, GLOB_BRACE, NULL, &matches) == 0;
    for (size_t i = 0; matched && i < matches.gl_pathc; i++)
        g_ptr_array_add(paths, g_strdup(matches.gl_pathv[i]));
    globfree(&matches);
    return paths;
}

char *dataset_first_match(const char *folder, const char *pattern)
{
    g_autoptr(GPtrArray) paths = dataset_glob(folder, pattern);
    return paths->len ? g_strdup(paths->pdata[0]) : NULL;
}

static void find_files(const char *folder, const GRegex *name, int depth, GPtrArray *paths)
{
    g_autoptr(GPtrArray) entries = dataset_glob(folder, "*");
    for (guint i = 0; i < entries->len; i++) {
        if (g_regex_match(name, entries->pdata[i], 0, NULL))
            g_ptr_array_add(paths, g_strdup(entries->pdata[i]));
        else if (depth < MAX_DEPTH && g_file_test(entries->pdata[i], G_FILE_TEST_IS_DIR))
            find_files(entries->pdata[i], name, depth + 1, paths);
    }
}

GPtrArray *dataset_find_files(const char *folder, const char *expression)
{
    g_autoptr(GRegex) name = g_regex_new(expression, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    find_files(folder, name, 0, paths);
    return paths;
}

fv_status dataset_check_missing(const struct dataset_options *options, guint missing, guint total,
                                const char *example)
{
    if (missing && (missing == total || !options->skip_missing))
        return fv_fail(FV_INVALID, "%u of the %u pictures %s not there, such as %s; %s", missing,
                       total, missing == 1 ? "is" : "are", example,
                       missing == total ? "give their folder with --images"
                                        : "--skip-missing scores the rest");
    if (missing)
        fv_log(FV_LOG_WARNING, "%u of the %u pictures are not there, and are left out", missing,
               total);
    return FV_OK;
}

char *dataset_fold_name(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return g_strstrip(g_strdelimit(g_utf8_casefold(valid, -1), "_-", ' '));
}
