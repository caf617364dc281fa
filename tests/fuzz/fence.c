/* Keeps what an input names from reaching the machine. The linker sends Fovea's calls of `f` to
 * `__wrap_f`, for each `f` listed in CMakeLists.txt. */
#include "fuzz.h"

#include <glob.h>
#include <gst/gst.h>
#include <stdio.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(fopen) __real_fopen;
__typeof__(g_file_get_contents) __real_g_file_get_contents;
__typeof__(g_mapped_file_new) __real_g_mapped_file_new;
__typeof__(glob) __real_glob;
__typeof__(gst_parse_launch_full) __real_gst_parse_launch_full;

static char *scratch_folder, *bundled_folder;

void fuzz_fence(const char *scratch, const char *bundled)
{
    g_autofree char *real = realpath(scratch, NULL);
    scratch_folder = g_strconcat(real, "/", NULL);
    bundled_folder = g_strconcat(bundled, "/", NULL);
}

/* The path, or else one that no file has. */
static const char *fenced(const char *path)
{
    if (!scratch_folder)
        return path;
    g_autofree char *absolute = g_canonicalize_filename(path, scratch_folder);
    const bool inside = !strstr(path, "..") && (g_str_has_prefix(absolute, scratch_folder) ||
                                                g_str_has_prefix(absolute, bundled_folder));
    return inside ? path : "";
}

FILE *__wrap_fopen(const char *path, const char *mode)
{
    /* libFuzzer is linked in too, and saves its inputs in this mode. Fovea never uses it. */
    if (strcmp(mode, "wb") == 0)
        return __real_fopen(path, mode);
    return __real_fopen(fenced(path), mode);
}

gboolean __wrap_g_file_get_contents(const char *path, char **bytes, gsize *size, GError **error)
{
    return __real_g_file_get_contents(fenced(path), bytes, size, error);
}

GMappedFile *__wrap_g_mapped_file_new(const char *path, gboolean writable, GError **error)
{
    return __real_g_mapped_file_new(fenced(path), writable, error);
}

int __wrap_glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    /* A wildcard in a folder's name can match "..". */
    const char *slash = strrchr(pattern, '/');
    const bool may_climb = slash && strcspn(pattern, "*?[{\\") < (size_t)(slash - pattern);
    return __real_glob(may_climb ? "" : fenced(pattern), flags, on_error, found);
}

void *__real_dlopen(const char *path, int flags);

/* It fails for real, so that dlerror() has a message. */
void *__wrap_dlopen(const char *path G_GNUC_UNUSED, int flags)
{
    return __real_dlopen("./no such library.so", flags);
}

/* Parsing a launch line would load and make the elements that it names. */
GstElement *__wrap_gst_parse_launch_full(const char *line G_GNUC_UNUSED, GstParseContext *context,
                                         GstParseFlags flags, GError **error)
{
    return __real_gst_parse_launch_full("identity", context, flags, error);
}
// NOLINTEND(bugprone-reserved-identifier)
