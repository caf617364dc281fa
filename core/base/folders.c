#include "base/folders.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static char library_folder[PATH_MAX];

/* At load, as the loader's path may be relative to a working folder that later changes. Links are
 * followed, as /lib is often one, and there is no /share beside it. */
__attribute__((constructor)) static void find_library_folder(void)
{
    Dl_info library = {0};
    if (dladdr(library_folder, &library) && realpath(library.dli_fname, library_folder))
        *strrchr(library_folder, '/') = '\0';
}

char *fv_module_folder(void)
{
    return g_build_filename(library_folder, "fovea", NULL);
}

char *fv_data_path(const char *name)
{
    /* The build tree's library is in lib/, however deep the installed one is. */
    g_autofree char *folder = g_build_filename(library_folder, "../share/fovea", NULL);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        g_free(folder);
        folder = g_build_filename(library_folder, FOVEA_DATA_FROM_LIBRARY, NULL);
    }
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_canonicalize_filename(path, NULL);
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
