#include "source/files.h"

#include "common/path.h"
#include "common/pictures.h"

#include <sys/stat.h>

static bool named_as_video(const char *path)
{
    return PATH_ENDS_IN(path, "mp4", "m4v", "mov", "3gp", "mkv", "webm", "avi", "ts", "mts", "m2ts",
                        "mpg", "mpeg", "vob", "flv", "wmv", "asf", "ogv", "mxf", "dv", "dav", "y4m",
                        "h264", "264", "h265", "265", "hevc", "mjpg", "mjpeg");
}

/* JPEG and PNG, which most large folders hold, are not even opened. */
static size_t count_pages(const char *path)
{
    g_autoptr(GMappedFile) file =
        named_as_one_picture(path) ? NULL : g_mapped_file_new(path, FALSE, NULL);
    const char *bytes = file ? g_mapped_file_get_contents(file) : NULL;
    const size_t size = file ? g_mapped_file_get_length(file) : 0;
    const char *format = size <= MAX_PICTURE_BYTES ? fv_picture_format(bytes, size) : NULL;
    return !format || g_strv_contains(FV_CHOICES("JPEG", "PNG"), format)
               ? 1
               : fv_picture_count(bytes, size);
}

static void add_picture(fv_node *node, const char *path)
{
    for (size_t pages = count_pages(path); pages > 0; pages--)
        fv_node_add_file(node, path);
}

enum kind {
    PICTURE,
    VIDEO,
    FOLDER,
    OTHER,
    KIND_COUNT,
};

/* Those of one kind. */
struct tally {
    guint count;
    const char *first;
};

static enum kind kind_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? FOLDER : OTHER;
    return is_picture(path) ? PICTURE : named_as_video(path) ? VIDEO : OTHER;
}

static const char *plural(guint count)
{
    return count == 1 ? "" : "s";
}

/* What is not read, and how to include it. Empty if there is nothing. */
static char *describe_rest(const struct tally *tallies)
{
    const struct tally videos = tallies[VIDEO], folders = tallies[FOLDER], others = tallies[OTHER];
    GString *text = g_string_new(NULL);
    if (videos.count) {
        g_autofree char *folder = g_path_get_dirname(videos.first);
        g_string_append_printf(text, "%u video%s (give \"%s/*%s\" as a further input)",
                               videos.count, plural(videos.count), folder,
                               strrchr(videos.first, '.'));
    }
    if (folders.count) {
        g_autofree char *folder = g_path_get_dirname(folders.first);
        g_autofree char *glob = g_build_filename(folder, "**", "*", NULL);
        g_string_append_printf(text, "%s%u subfolder%s (give \"%s\" to reach into them)",
                               text->len ? ", " : "", folders.count, plural(folders.count), glob);
    }
    if (others.count)
        g_string_append_printf(text, "%s%u file%s of other kinds, such as %s",
                               text->len ? ", " : "", others.count, plural(others.count),
                               others.first);
    return g_string_free(text, FALSE);
}

static fv_status add_entries(fv_node *node, const char *path, const GPtrArray *entries)
{
    g_autofree enum kind *kinds = g_new(enum kind, entries->len);
    struct tally tallies[KIND_COUNT] = {0};
    for (guint i = 0; i < entries->len; i++) {
        struct tally *tally = &tallies[kinds[i] = kind_of(entries->pdata[i])];
        if (tally->count++ == 0)
            tally->first = entries->pdata[i];
    }
    const enum kind chosen = tallies[PICTURE].count ? PICTURE : VIDEO;
    const guint found = tallies[chosen].count;
    tallies[chosen].count = 0;
    if (strstr(path, "**/"))
        tallies[FOLDER].count = 0;
    g_autofree char *rest = describe_rest(tallies);
    if (found == 0)
        return fv_fail(FV_FAILED, "%s has no pictures or videos%s%s", path, *rest ? ", only " : "",
                       rest);
    const guint missed = tallies[VIDEO].count + tallies[FOLDER].count;
    if (*rest)
        fv_node_log(node, missed ? FV_LOG_WARNING : FV_LOG_INFO, "left out of %s: %s", path, rest);
    fv_node_count_left_out(node, missed + tallies[OTHER].count);
    for (guint i = 0; i < entries->len; i++) {
        if (kinds[i] == chosen)
            (chosen == PICTURE ? add_picture : fv_node_add_video)(node, entries->pdata[i]);
    }
    return FV_OK;
}

fv_status files_find(fv_node *node, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || S_ISDIR(status.st_mode)) {
        g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
        FV_TRY(paths_list(path, entries));
        return add_entries(node, path, entries);
    }
    if (S_ISREG(status.st_mode) && is_lone_picture(path))
        add_picture(node, path);
    else if (S_ISREG(status.st_mode) && status.st_size == 0)
        return fv_fail(FV_FAILED, "%s is empty", path);
    return FV_OK;
}
