#include "base/folders.h"

#include <dlfcn.h>
#include <string.h>

static char *beside_library(const char *path)
{
    Dl_info library = {0};
    dladdr((void *)fv_module_folder, &library);
    g_autofree char *folder = g_path_get_dirname(library.dli_fname ? library.dli_fname : ".");
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    return g_canonicalize_filename(path, absolute);
}

char *fv_module_folder(void)
{
    return beside_library("fovea");
}

char *fv_data_path(const char *name)
{
    g_autofree char *path = g_build_filename(FOVEA_DATA_FROM_LIBRARY, name, NULL);
    return beside_library(path);
}

char *fv_weights_cache(void)
{
    return g_build_filename(g_get_user_cache_dir(), "fovea", "models", NULL);
}

char *fv_engine_cache(void)
{
    return g_build_filename(g_get_user_cache_dir(), "fovea", "engines", NULL);
}

GPtrArray *fv_folders_in(const char *variable)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    const char *value = g_getenv(variable);
    g_auto(GStrv) parts = g_strsplit(value ? value : "", ":", -1);
    for (char **part = parts; *part; part++) {
        if (**part)
            g_ptr_array_add(folders, g_strdup(*part));
    }
    return folders;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *fv_files_in(const char *folder, const char *suffix)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (*name != '.' && g_str_has_suffix(name, suffix))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
    g_ptr_array_sort(paths, by_text);
    return paths;
}
