#include "common/pictures.h"

#include "common/path.h"

#include <errno.h>
#include <glob.h>
#include <libavformat/avformat.h>
#include <stdio.h>
#include <sys/stat.h>

#define WILDCARDS "*?[{"

enum {
    HEAD_SIZE = 2048,
    MAX_JPEG_FRAME_SIZE = 16 << 20,
};

struct head {
    uint8_t bytes[HEAD_SIZE + AVPROBE_PADDING_SIZE]; /* zero past `size` */
    size_t size;
};

static size_t read_start(const char *path, void *bytes, size_t most)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return 0;
    const size_t size = fread(bytes, 1, most, file);
    fclose(file);
    return size;
}

static struct head read_head(const char *path)
{
    struct head head = {0};
    head.size = read_start(path, head.bytes, HEAD_SIZE);
    return head;
}

/* Only the signatures that no text file starts with by chance. */
static bool starts_as_picture(const struct head *head)
{
    const uint8_t *bytes = head->bytes;
    const bool bitmap = memcmp(bytes, "BM", 2) == 0 && memcmp(bytes + 6, "\0\0\0\0", 4) == 0;
    return head->size >= 16 &&
           (memcmp(bytes, "\xff\xd8\xff", 3) == 0 || memcmp(bytes, "\x89PNG", 4) == 0 ||
            memcmp(bytes, "II*\0", 4) == 0 || memcmp(bytes, "MM\0*", 4) == 0 ||
            memcmp(bytes + 8, "WEBPVP8", 7) == 0 || memcmp(bytes + 4, "ftyphei", 7) == 0 ||
            memcmp(bytes + 4, "ftypmif1", 8) == 0 || memcmp(bytes + 4, "ftypavif", 8) == 0 ||
            bitmap);
}

static bool starts_as_video(struct head *head)
{
    const AVProbeData data = {.filename = "", .buf = head->bytes, .buf_size = (int)head->size};
    int score = AVPROBE_SCORE_RETRY;
    const AVInputFormat *format = av_probe_input_format2(&data, true, &score);
    return format && !g_str_has_suffix(format->name, "_pipe");
}

static bool named_as_picture(const char *path)
{
    return PATH_ENDS_IN(path, "jpg", "jpeg", "jpe", "jfif", "mpo", "png", "webp", "gif", "bmp",
                        "tif", "tiff", "pnm", "pbm", "pgm", "ppm");
}

/* Whether one JPEG picture ends and the next begins. */
static bool has_second_jpeg(const char *path)
{
    static const char seam[] = "\xff\xd9\xff\xd8\xff";
    g_autofree char *bytes = g_malloc(MAX_JPEG_FRAME_SIZE);
    return memmem(bytes, read_start(path, bytes, MAX_JPEG_FRAME_SIZE), seam, strlen(seam));
}

/* By content, but Motion JPEG starts as one picture does, and a phone's photo may hold several. */
static bool holds_picture(const char *path, const struct head *head)
{
    if (!starts_as_picture(head) || PATH_ENDS_IN(path, "mjpg", "mjpeg"))
        return false;
    return !PATH_ENDS_IN(path, "avi", "mkv", "mov", "mp4") || !has_second_jpeg(path);
}

static bool is_lone_picture(const char *path)
{
    struct head head = read_head(path);
    return holds_picture(path, &head) || (named_as_picture(path) && !starts_as_video(&head));
}

/* Whatever is named as a picture counts, so that one that is broken gets its error. */
static bool is_listed(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return false;
    if (named_as_picture(path))
        return true;
    const struct head head = read_head(path);
    return holds_picture(path, &head);
}

static fv_status list_folder(const char *folder, GPtrArray *paths)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, &error);
    if (!entries)
        return fv_fail(FV_FAILED, "%s", error->message);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (name[0] != '.' && is_listed(path))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    if (paths->len == 0)
        return fv_fail(FV_FAILED,
                       "the folder %s has no pictures; give each video as an input of its own, "
                       "and reach into subfolders with a glob such as \"**/*.jpg\"",
                       folder);
    return FV_OK;
}

/* Leading folders that exist are meant as they are spelt, even one named "shots [2]". */
static char *escape_existing_folders(const char *pattern)
{
    const char *rest = pattern;
    for (const char *slash = strchr(pattern, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *folder = g_strndup(pattern, slash + 1 - pattern);
        if (g_file_test(folder, G_FILE_TEST_IS_DIR))
            rest = slash + 1;
    }
    GString *escaped = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        if (at < rest && strchr(WILDCARDS "}\\", *at))
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *at);
    }
    return g_string_free(escaped, FALSE);
}

static GPtrArray *expand(const char *pattern)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    glob_t matches = {0};
    const bool matched = glob(pattern, GLOB_NOSORT | GLOB_BRACE, NULL, &matches) == 0;
    for (size_t i = 0; matched && i < matches.gl_pathc; i++)
        g_ptr_array_add(paths, g_strdup(matches.gl_pathv[i]));
    globfree(&matches);
    return paths;
}

/* As in a shell, two stars stand for any number of folders, but not for links to them. */
static GPtrArray *expand_deeply(const char *pattern)
{
    g_autofree char *escaped = escape_existing_folders(pattern);
    g_auto(GStrv) sides = g_strsplit(escaped, "**/", 2);
    if (!sides[1])
        return expand(escaped);
    g_autofree char *here = g_strconcat(sides[0], sides[1], NULL);
    g_autofree char *inside = g_strconcat(sides[0], "*", NULL);
    GPtrArray *paths = expand(here);
    g_autoptr(GPtrArray) entries = expand(inside);
    for (guint i = 0; i < entries->len; i++) {
        struct stat status;
        if (lstat(entries->pdata[i], &status) != 0 || !S_ISDIR(status.st_mode))
            continue;
        g_autofree char *deeper = g_strconcat(entries->pdata[i], "/**/", sides[1], NULL);
        g_ptr_array_extend_and_steal(paths, expand_deeply(deeper));
    }
    return paths;
}

static fv_status list_matches(const char *pattern, GPtrArray *paths)
{
    g_autoptr(GPtrArray) matches = expand_deeply(pattern);
    for (guint i = 0; i < matches->len; i++) {
        if (is_listed(matches->pdata[i]))
            g_ptr_array_add(paths, g_strdup(matches->pdata[i]));
    }
    if (matches->len == 0)
        return fv_fail(FV_FAILED, "no file matches %s", pattern);
    if (paths->len == 0)
        return fv_fail(FV_FAILED, "no picture matches %s; give each video as an input of its own",
                       pattern);
    return FV_OK;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

fv_status pictures_find(const char *path, GPtrArray *paths)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        if (!strpbrk(path, WILDCARDS))
            return fv_fail(FV_FAILED, "can't open %s: %s", path, g_strerror(errno));
        FV_TRY(list_matches(path, paths));
    } else if (S_ISDIR(status.st_mode)) {
        FV_TRY(list_folder(path, paths));
    } else if (S_ISREG(status.st_mode) && is_lone_picture(path)) {
        g_ptr_array_add(paths, g_strdup(path));
    } else if (S_ISREG(status.st_mode) && status.st_size == 0) {
        return fv_fail(FV_FAILED, "%s is empty", path);
    }
    g_ptr_array_sort(paths, compare_paths);
    return FV_OK;
}
