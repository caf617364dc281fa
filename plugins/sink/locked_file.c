#include "sink/locked_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

static bool is_stdout(const struct locked_file *self)
{
    return g_str_equal(self->path, "-");
}

static fv_status cannot_write(const struct locked_file *self)
{
    return fv_fail(FV_FAILED, "cannot write to %s: %s",
                   is_stdout(self) ? "standard output" : self->path, g_strerror(errno));
}

static fv_status lock(struct locked_file *self, bool replace)
{
    if (self->descriptor < 0 || fstat(self->descriptor, &self->about) != 0)
        return cannot_write(self);
    self->is_plain = S_ISREG(self->about.st_mode);
    if (!self->is_plain)
        return FV_OK;
    if (flock(self->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fv_fail(FV_INVALID, "another run is writing %s; stop it, or write elsewhere",
                       self->path);
    if ((replace && ftruncate(self->descriptor, 0) != 0) ||
        fstat(self->descriptor, &self->about) != 0)
        return cannot_write(self);
    return FV_OK;
}

fv_status locked_file_open(struct locked_file *self, const char *path, bool replace)
{
    /* One that follows a rotated file is no more open to others than that was. */
    const mode_t mode = self->is_plain ? self->about.st_mode & 0666 : 0666;
    *self = (struct locked_file){.path = g_strdup(path), .descriptor = STDOUT_FILENO};
    if (is_stdout(self))
        return FV_OK;
    self->descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, mode);
    const fv_status status = lock(self, replace);
    if (status != FV_OK) {
        close(self->descriptor);
        g_clear_pointer(&self->path, g_free);
    }
    return status;
}

static fv_status write_all(const struct locked_file *self, const char *bytes, size_t size)
{
    for (ssize_t written; size > 0; bytes += written, size -= written) {
        if ((written = TEMP_FAILURE_RETRY(write(self->descriptor, bytes, size))) < 0)
            return cannot_write(self);
    }
    return FV_OK;
}

/* A reader that has paused, as a pager does, must not keep the stream from stopping. */
static fv_status write_to_reader(const struct locked_file *self, const fv_node *node,
                                 const void *bytes, size_t size)
{
    struct pollfd output = {.fd = self->descriptor, .events = POLLOUT};
    while (poll(&output, 1, 50) == 0) {
        if (fv_node_stopping(node))
            return FV_END;
    }
    if (!is_stdout(self))
        return write_all(self, bytes, size);
    /* So that lines from several streams, and the application's own, never mix. */
    flockfile(stdout);
    fflush(stdout);
    const fv_status status = write_all(self, bytes, size);
    funlockfile(stdout);
    return status;
}

fv_status locked_file_write(struct locked_file *self, const fv_node *node, const void *bytes,
                            size_t size)
{
    if (!self->is_plain)
        return write_to_reader(self, node, bytes, size);
    const off_t before = lseek(self->descriptor, 0, SEEK_END);
    const fv_status status = write_all(self, bytes, size);
    /* A full disk takes a part. */
    if (status != FV_OK && ftruncate(self->descriptor, before) != 0)
        fv_log(FV_LOG_DEBUG, "%s is left as it is", self->path);
    self->about.st_size = before + (status == FV_OK ? (off_t)size : 0);
    return status;
}

fv_status locked_file_reserve(const struct locked_file *self, size_t size)
{
    const bool refused = self->is_plain && fallocate(self->descriptor, FALLOC_FL_KEEP_SIZE,
                                                     self->about.st_size, (off_t)size) != 0;
    return refused && (errno == ENOSPC || errno == EDQUOT) ? cannot_write(self) : FV_OK;
}

bool is_open_at(int descriptor, const char *path, struct stat *about)
{
    struct stat named;
    return fstat(descriptor, about) == 0 && stat(path, &named) == 0 &&
           named.st_dev == about->st_dev && named.st_ino == about->st_ino;
}

bool locked_file_was_moved(struct locked_file *self)
{
    return !is_open_at(self->descriptor, self->path, &self->about);
}

bool locked_file_was_rotated(struct locked_file *self)
{
    const off_t written = self->about.st_size;
    return self->path && self->is_plain &&
           (locked_file_was_moved(self) || self->about.st_size < written);
}

fv_status locked_file_close(struct locked_file *self)
{
    const bool closed = !self->path || is_stdout(self) || close(self->descriptor) == 0;
    const fv_status status = closed ? FV_OK : cannot_write(self);
    g_clear_pointer(&self->path, g_free);
    return status;
}

fv_status locked_file_finish(struct locked_file *self, const fv_node *node)
{
    const bool deleted = self->path && self->is_plain && !fv_node_is_live(node) &&
                         locked_file_was_moved(self) && self->about.st_nlink == 0;
    const fv_status status =
        deleted ? fv_fail(FV_FAILED, "%s was deleted while it was being written", self->path)
                : FV_OK;
    FV_TRY(locked_file_close(self));
    return status;
}
