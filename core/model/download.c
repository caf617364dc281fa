#include "model/download.h"

#include "model/card.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define HUGGING_FACE "https://huggingface.co/"

enum {
    CONNECT_SECONDS = 5,
    STALL_SECONDS = 60,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

struct transfer {
    const char *name;
    FILE *file;
    GChecksum *checksum;
    const atomic_bool *cancelled;
    int64_t received;
    int write_error;
    bool too_large;
};

static size_t on_data(char *bytes, size_t size, size_t count, void *user)
{
    struct transfer *transfer = user;
    g_checksum_update(transfer->checksum, (const guchar *)bytes, (gssize)(size * count));
    const size_t written = fwrite(bytes, 1, size * count, transfer->file);
    if (written != size * count)
        transfer->write_error = errno;
    transfer->received += (int64_t)written;
    return written;
}

static int on_progress(void *user, curl_off_t total, curl_off_t done,
                       curl_off_t to_send G_GNUC_UNUSED, curl_off_t sent G_GNUC_UNUSED)
{
    struct transfer *transfer = user;
    transfer->too_large = MAX(total, done) > FV_MAX_MODEL_BYTES;
    if (transfer->received && done != total)
        fv_report_download(transfer->name, done, total);
    return transfer->too_large || (transfer->cancelled && *transfer->cancelled);
}

static char *with_mirror(const char *url)
{
    const char *endpoint = g_getenv("HF_ENDPOINT");
    if (endpoint && *endpoint && g_str_has_prefix(url, HUGGING_FACE))
        return g_build_path("/", endpoint, url + strlen(HUGGING_FACE), NULL);
    return g_strdup(url);
}

/* libcurl reads the proxy variables by itself. */
static fv_status receive(const char *url, struct transfer *transfer)
{
    g_autoptr(CURL) curl = curl_easy_init();
    if (!curl)
        return fv_fail(FV_FAILED, "%s: libcurl could not start", url);
    char cause[CURL_ERROR_SIZE] = "";
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "fovea/" FOVEA_VERSION);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, transfer);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);

    const CURLcode code = curl_easy_perform(curl);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    if (transfer->received)
        fv_report_download(transfer->name, transfer->received, transfer->received);
    if (transfer->too_large)
        return fv_fail(FV_FAILED, "%s: it is past the limit of 2 GiB for a model", url);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return FV_END;
    if (code != CURLE_OK)
        return fv_fail(FV_FAILED, "%s: %s", url, *cause ? cause : curl_easy_strerror(code));
    return FV_OK;
}

static fv_status cannot_save(const char *url, const char *path, int error)
{
    return fv_fail(FV_FAILED, "%s: cannot save it as %s: %s", url, path, g_strerror(error));
}

/* Opens the partial file once no other thread or process has it. Its name is fixed, so what an
 * interrupted download left is not left for good. Gives -1 with errno set on failure. */
static int take_turn(const char *partial, const atomic_bool *cancelled)
{
    while (!cancelled || !*cancelled) {
        const int descriptor = open(partial, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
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

static fv_status save(const char *address, const char *sha256, const char *path, FILE *file,
                      const atomic_bool *cancelled)
{
    g_autofree char *name = g_path_get_basename(path);
    if (ftruncate(fileno(file), 0) != 0)
        return cannot_save(address, path, errno);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    struct transfer transfer = {
        .name = name, .file = file, .checksum = checksum, .cancelled = cancelled};
    const fv_status status = receive(address, &transfer);
    if (transfer.write_error)
        return cannot_save(address, path, transfer.write_error);
    FV_TRY(status);
    const char *found = g_checksum_get_string(checksum);
    if (g_ascii_strcasecmp(found, sha256) != 0)
        return fv_fail(FV_FAILED, "%s: its checksum is %s, where the card says %s", address, found,
                       sha256);
    return fflush(file) == 0 && fsync(fileno(file)) == 0 ? FV_OK
                                                         : cannot_save(address, path, errno);
}

fv_status fv_download(const char *url, const char *sha256, const char *path,
                      const atomic_bool *cancelled)
{
    g_autofree char *address = with_mirror(url);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *partial = g_strconcat(path, ".part", NULL);
    const int descriptor =
        g_mkdir_with_parents(folder, 0777) == 0 ? take_turn(partial, cancelled) : -1;
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "wb");
    if (!file)
        return errno == ECANCELED ? FV_END : cannot_save(address, path, errno);

    const bool done_meanwhile = g_file_test(path, G_FILE_TEST_EXISTS);
    fv_status status = done_meanwhile ? FV_OK : save(address, sha256, path, file, cancelled);
    if (status == FV_OK && !done_meanwhile && rename(partial, path) != 0)
        status = cannot_save(address, path, errno);
    if (status != FV_OK || done_meanwhile)
        unlink(partial);
    fclose(file);
    return status;
}
