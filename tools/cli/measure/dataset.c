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
