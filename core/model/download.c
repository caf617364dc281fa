/* Downloading a file: retries, resuming and the checksum. */
#include "model/download.h"

#include "model/http.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_WAIT_SECONDS 0.25

enum {
    MAX_RETRIES = 4, /* in a row that bring no new bytes */
    MAX_RETRY_AFTER = 300,
};

static fv_status cannot_save(const char *url, const char *path, int error)
{
    return fv_fail(FV_FAILED, "%s: cannot save it as %s: %s", url, path, g_strerror(error));
}

/* Opens the partial file once no other thread or process has it. Its name is fixed, so what an
 * interrupted download left is not left for good. Gives -1 with errno set on failure. */
static int take_turn(const char *partial, const atomic_bool *cancelled)
{
    while (!cancelled || !*cancelled) {
        const int descriptor = open(partial, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
        if (descriptor < 0)
            return -1;
        struct stat held, named;
        const bool ours = flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
        if (ours && fstat(descriptor, &held) == 0 && stat(partial, &named) == 0 &&
            held.st_ino == named.st_ino)
            return descriptor;
        close(descriptor);
        g_usleep(G_USEC_PER_SEC / 20);
    }
    errno = ECANCELED;
    return -1;
}

static fv_status wait_seconds(double seconds, const atomic_bool *cancelled)
{
    const int64_t end = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
    while (g_get_monotonic_time() < end) {
        if (cancelled && *cancelled)
            return FV_END;
        g_usleep(G_USEC_PER_SEC / 50);
    }
    return FV_OK;
}

static fv_status get_with_retries(struct fv_http_get *get)
{
    bool reached = false;
    int64_t most = get->size;
    for (int retries = 0;; retries++) {
        const fv_status status = fv_http_get(get);
        /* With no network at all, the user should hear at once. */
        reached |= !get->unreachable;
        if (get->size > most && get->resumable)
            retries = 0;
        most = MAX(most, get->size);
        if (status == FV_OK || !get->transient || !reached || retries == MAX_RETRIES)
            return status;
        if (get->retry_after > MAX_RETRY_AFTER)
            return fv_fail(FV_FAILED, "%s, and asks to wait %" G_GINT64_FORMAT " seconds",
                           fv_error_message(), get->retry_after);
        const double seconds = MAX((double)get->retry_after, FIRST_WAIT_SECONDS * (1 << retries));
        fv_log(FV_LOG_INFO, "%s; trying again in %g s", fv_error_message(), seconds);
        FV_TRY(wait_seconds(seconds, get->cancelled));
    }
}

static fv_status verify(const struct fv_http_get *get, const char *sha256)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar block[1 << 16];
    ssize_t count;
    for (off_t at = 0; (count = pread(get->file, block, sizeof block, at)) > 0; at += count)
        g_checksum_update(checksum, block, count);
    const char *found = g_checksum_get_string(checksum);
    if (g_ascii_strcasecmp(found, sha256) != 0)
        return fv_fail(FV_BAD_DATA, "%s: its checksum is %s, where it should be %s", get->url,
                       found, sha256);
    return FV_OK;
}

/* FV_BAD_DATA if the file is whole and wrong. */
static fv_status complete(struct fv_http_get *get, const char *sha256, const char *path)
{
    const fv_status status = get_with_retries(get);
    if (get->write_error)
        return cannot_save(get->url, path, get->write_error);
    FV_TRY(status);
    return sha256 ? verify(get, sha256) : FV_OK;
}

static fv_status save(struct fv_http_get *get, const char *sha256, const char *partial,
                      const char *path)
{
    fv_status status = complete(get, sha256, path);
    /* The fault may lie in the part that was here already. */
    if (status == FV_BAD_DATA && get->resumed) {
        get->size = 0;
        status = complete(get, sha256, path);
    }
    if (status == FV_OK && (fsync(get->file) != 0 || rename(partial, path) != 0))
        status = cannot_save(get->url, path, errno);
    const bool worth_resuming =
        sha256 && get->size && get->resumable && !get->write_error && status != FV_BAD_DATA;
    if (status != FV_OK && !worth_resuming)
        unlink(partial);
    return status == FV_BAD_DATA ? FV_FAILED : status;
}

fv_status fv_download_until(const char *url, const char *sha256, const char *path,
                            const atomic_bool *cancelled)
{
    g_autofree char *address = fv_http_mirror(url);
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *partial = g_strconcat(path, ".part", NULL);
    const int file = g_mkdir_with_parents(folder, 0777) == 0 ? take_turn(partial, cancelled) : -1;
    if (file < 0)
        return errno == ECANCELED ? FV_END : cannot_save(address, path, errno);
    struct fv_http_get get = {.url = address,
                              .name = name,
                              .cancelled = cancelled,
                              .file = file,
                              .size = sha256 ? MAX(lseek(file, 0, SEEK_END), 0) : 0,
                              .resumable = true};
    fv_status status = FV_OK;
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        unlink(partial); /* another process has done it meanwhile */
    else
        status = save(&get, sha256, partial, path);
    close(file);
    return status;
}

fv_status fv_download(const char *url, const char *sha256, const char *path)
{
    return fv_download_until(url, sha256, path, NULL);
}
