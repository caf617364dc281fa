#include "common/pictures.h"

#include "common/path.h"

#include <errno.h>
#include <glob.h>
#include <libavformat/avformat.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* Not by a signature that a text may start with by chance, and a GIF may be a video. */
static bool starts_as_picture(const struct head *head)
{
    const char *format = head->size >= 16 ? fv_picture_format(head->bytes, head->size) : NULL;
    if (g_strcmp0(format, "BMP") == 0)
        return memcmp(head->bytes + 6, "\0\0\0\0", 4) == 0;
    return format && !g_strv_contains(FV_CHOICES("PNM", "GIF"), format);
}

static bool starts_as_video(struct head *head)
{
    const AVProbeData data = {.filename = "", .buf = head->bytes, .buf_size = (int)head->size};
    int score = AVPROBE_SCORE_RETRY;
    const AVInputFormat *format = av_probe_input_format2(&data, true, &score);
    return format && !g_str_has_suffix(format->name, "_pipe");
}

bool named_as_one_picture(const char *path)
{
    return PATH_ENDS_IN(path, "jpg", "jpeg", "jpe", "jfif", "mpo", "png", "jp2", "j2k", "jpx",
                        "bmp", "pnm", "pbm", "pgm", "ppm");
}

static bool named_as_picture(const char *path)
{
    return named_as_one_picture(path) ||
           PATH_ENDS_IN(path, "webp", "gif", "tif", "tiff", "heic", "heif", "hif", "avif");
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

bool is_lone_picture(const char *path)
{
    struct head head = read_head(path);
    return holds_picture(path, &head) || (named_as_picture(path) && !starts_as_video(&head));
}

/* Whatever is named as a picture counts, so that one that is broken gets its error. */
bool is_picture(const char *path)
{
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
        if (name[0] != '.')
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    }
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

/* Byte by byte, but numbers by their value, so that 2.png comes before 10.png. */
static int compare_paths(const void *left, const void *right)
{
    static const char digits[] = "0123456789";
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    while (*a || *b) {
        size_t length = 1;
        if (g_ascii_isdigit(*a) && g_ascii_isdigit(*b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            length = strspn(a, digits);
            if (length != strspn(b, digits))
                return length < strspn(b, digits) ? -1 : 1;
        }
        const int order = memcmp(a, b, length);
        if (order != 0)
            return order;
        a += length;
        b += length;
    }
    return strcmp(*(char *const *)left, *(char *const *)right);
}

fv_status paths_list(const char *path, GPtrArray *paths)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        FV_TRY(list_folder(path, paths));
    } else if (strpbrk(path, WILDCARDS)) {
        g_ptr_array_extend_and_steal(paths, expand_deeply(path));
        if (paths->len == 0)
            return fv_fail(FV_FAILED, "no file matches %s", path);
    } else {
        return fv_fail(FV_FAILED, "can't open %s: %s", path,
                       g_strerror(access(path, F_OK) == 0 ? ENOTDIR : errno));
    }
    g_ptr_array_sort(paths, compare_paths);
    return FV_OK;
}

fv_status pictures_find(const char *path, GPtrArray *paths)
{
    FV_TRY(paths_list(path, paths));
    for (guint i = paths->len; i-- > 0;) {
        if (!g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR) || !is_picture(paths->pdata[i]))
            g_ptr_array_remove_index(paths, i);
    }
    return paths->len ? FV_OK : fv_fail(FV_FAILED, "%s has no pictures", path);
}
