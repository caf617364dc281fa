#include "graph/file_guard.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct fv_file_guard {
    GMutex lock;
    GHashTable *inputs;  /* the identities of files and folders */
    GPtrArray *globs;    /* absolute */
    GHashTable *created; /* the paths of outputs that lie among the input pictures */
    GHashTable *owners;
};

fv_file_guard *fv_file_guard_new(void)
{
    fv_file_guard *guard = g_new0(fv_file_guard, 1);
    guard->inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guard->globs = g_ptr_array_new_with_free_func(g_free);
    guard->created = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guard->owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return guard;
}

void fv_file_guard_free(fv_file_guard *guard)
{
    g_hash_table_unref(guard->inputs);
    g_ptr_array_unref(guard->globs);
    g_hash_table_unref(guard->created);
    g_hash_table_unref(guard->owners);
    g_mutex_clear(&guard->lock);
    g_free(guard);
}

/* The same for every path to one file or folder; NULL if there is none. */
static char *identify(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0 || !(S_ISREG(file.st_mode) || S_ISDIR(file.st_mode)))
        return NULL;
    return g_strdup_printf("%jx:%jx", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
}

void fv_file_guard_protect(fv_file_guard *guard, const char *path)
{
    char *identity = path ? identify(path) : NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&guard->lock);
    if (identity)
        g_hash_table_add(guard->inputs, identity);
    else if (path && strpbrk(path, "*?["))
        g_ptr_array_add(guard->globs, g_canonicalize_filename(path, NULL));
}

/* A source names its pictures only once it has started, when another stream may be writing. */
static bool is_among_input_pictures(const fv_file_guard *guard, const char *absolute)
{
    g_autofree char *folder = g_path_get_dirname(absolute);
    g_autofree char *identity = identify(folder);
    bool among = identity && g_hash_table_contains(guard->inputs, identity);
    for (guint i = 0; i < guard->globs->len && !among; i++)
        among = fnmatch(guard->globs->pdata[i], absolute, FNM_PATHNAME) == 0;
    return among && g_regex_match_simple("\\.(jpe?g|png|webp|bmp|tiff?)$", absolute,
                                         G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

bool fv_file_guard_forbids(fv_file_guard *guard, const char *path)
{
    g_autofree char *identity = identify(path);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&guard->lock);
    if (g_hash_table_contains(guard->created, absolute))
        return false;
    if (identity && g_hash_table_contains(guard->inputs, identity))
        return true;
    if (!is_among_input_pictures(guard, absolute))
        return false;
    if (!identity)
        g_hash_table_add(guard->created, g_steal_pointer(&absolute));
    return identity != NULL;
}

/* One spelling for all the ways to reach a file, whether or not it exists yet. */
static char *spell(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *real = realpath(absolute, NULL);
    if (real || strcmp(absolute, "/") == 0)
        return g_strdup(real ? real : absolute);
    g_autofree char *folder = g_path_get_dirname(absolute);
    g_autofree char *spelt = spell(folder);
    return g_build_filename(spelt, strrchr(absolute, '/'), NULL);
}

const void *fv_file_guard_claim(fv_file_guard *guard, const char *path, const void *owner)
{
    g_autofree char *spelt = spell(path);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&guard->lock);
    const void *first = g_hash_table_lookup(guard->owners, spelt);
    if (!first)
        g_hash_table_insert(guard->owners, g_steal_pointer(&spelt), (void *)owner);
    return first ? first : owner;
}
