#include "sink/whole_file.h"

#include "sink/locked_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

static fv_status cannot_write(const char *path)
{
    return fv_fail(FV_FAILED, "cannot write to %s: %s", path, g_strerror(errno));
}

static char *name_unfinished(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    return g_strdup_printf("%s/%.*s.part", folder, NAME_MAX - 5, name);
}

/* Waits for another run that is writing the same file. */
static int open_unfinished(const char *path, mode_t mode)
{
    for (;;) {
        struct stat about;
        const int file = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode);
        if (file < 0 || flock(file, LOCK_EX) != 0 || is_open_at(file, path, &about))
            return file;
        close(file);
    }
}

static bool inherit(int file, const struct stat *old)
{
    const bool same_group =
        fchown(file, old->st_uid, old->st_gid) == 0 || fchown(file, (uid_t)-1, old->st_gid) == 0;
    /* A file system that keeps no permissions has none to widen. */
    return fchmod(file, old->st_mode & (same_group ? 0777 : 0707)) == 0 || errno == EPERM;
}

static bool fill(int file, const char *bytes, size_t size)
{
    for (ssize_t written; size > 0; bytes += written, size -= written) {
        if ((written = TEMP_FAILURE_RETRY(write(file, bytes, size))) < 0)
            return false;
    }
    /* NFS tells of a full disk only at a close, and the lock has to outlast it. */
    return close(fcntl(file, F_DUPFD_CLOEXEC, 0)) == 0;
}

static fv_status write_in_place(const char *path, const void *bytes, size_t size)
{
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    const fv_status status = file >= 0 && fill(file, bytes, size) ? FV_OK : cannot_write(path);
    close(file);
    return status;
}

fv_status whole_file_save(const char *path, const void *bytes, size_t size, bool replace)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return write_in_place(path, bytes, size);
    g_autofree char *unfinished = name_unfinished(path);
    const int file = open_unfinished(unfinished, exists ? 0600 : 0666);
    if (file < 0)
        return cannot_write(path);
    fv_status status = FV_OK;
    if (!replace && access(path, F_OK) == 0)
        status = FV_SKIP;
    else if (ftruncate(file, 0) != 0 || (exists && !inherit(file, &old)) ||
             !fill(file, bytes, size) || rename(unfinished, path) != 0)
        status = cannot_write(path);
    if (status != FV_OK)
        unlink(unfinished);
    close(file);
    return status;
}
