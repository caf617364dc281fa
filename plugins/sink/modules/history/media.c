#include "media.h"

#include <fovea/base.h>

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#define NAME_PATTERN "xxxx-xx-xx/xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx.xxx"

enum {
    DAY_LENGTH = sizeof "2026-01-31" - 1,
};

static char *today(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    return g_date_time_format(now, "%F");
}

char *media_new_path(const char *folder, const char *extension)
{
    g_autofree char *day = today(), *unique = g_uuid_string_random();
    g_autofree char *day_folder = g_build_filename(folder, "media", day, NULL);
    if (g_mkdir_with_parents(day_folder, 0700) != 0)
        return NULL;
    return g_strdup_printf("%s/%s.%s", day_folder, unique, extension);
}

const char *media_name_of(const char *path)
{
    return path ? strrchr(path, '/') - DAY_LENGTH : NULL;
}

static bool is_own_name(const char *name)
{
    for (const char *pattern = NAME_PATTERN; *pattern; pattern++, name++) {
        if (*pattern == 'x' ? !g_ascii_isalnum(*name) : *name != *pattern)
            return false;
    }
    return !*name;
}

static int open_day(const char *folder, const char *name)
{
    if (!is_own_name(name))
        return -1;
    const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    g_autofree char *path = g_build_filename(folder, "media", NULL);
    g_autofree char *day = g_strndup(name, DAY_LENGTH);
    const int media = open(path, flags);
    if (media < 0)
        return -1;
    const int opened = openat(media, day, flags);
    close(media);
    return opened;
}

int media_open(const char *folder, const char *name, struct stat *about)
{
    const int day = open_day(folder, name);
    if (day < 0)
        return -1;
    const int file =
        openat(day, name + DAY_LENGTH + 1, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    close(day);
    if (file < 0 || (fstat(file, about) == 0 && S_ISREG(about->st_mode)))
        return file;
    close(file);
    return -1;
}

bool media_examine(const char *folder, const char *name, struct stat *about)
{
    const int file = media_open(folder, name, about);
    return file >= 0 && close(file) == 0;
}

void media_delete(const char *folder, const char *name, int64_t bytes)
{
    struct stat about;
    if (!media_examine(folder, name, &about) || about.st_size != bytes)
        return;
    g_autofree char *path = g_build_filename(folder, "media", name, NULL), *day = today();
    if (unlink(path) != 0)
        fv_log(FV_LOG_WARNING, "history: can't delete %s: %s", path, g_strerror(errno));
    /* Today's folder may be about to get a file. */
    *strrchr(path, '/') = '\0';
    if (!g_str_has_prefix(name, day))
        rmdir(path);
}
