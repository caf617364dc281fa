#include "model/http.h"

#include "model/card.h"

#include <curl/curl.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#define HUGGING_FACE "https://huggingface.co/"

enum {
    CONNECT_SECONDS = 5,
    STALL_SECONDS = 60,
    MAX_REDIRECTS = 10,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)

struct transfer {
    struct fv_http_get *get;
    CURL *curl;
    int64_t start; /* where in the file the body begins */
    bool started, too_large;
};

static long code_of(CURL *curl)
{
    long code = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
    return code;
}

static bool start_body(struct transfer *transfer)
{
    struct fv_http_get *get = transfer->get;
    struct curl_header *ranges;
    const bool partial = code_of(transfer->curl) == 206;
    get->resumable = partial || (curl_easy_header(transfer->curl, "Accept-Ranges", 0, CURLH_HEADER,
                                                  -1, &ranges) == CURLHE_OK &&
                                 g_ascii_strcasecmp(ranges->value, "bytes") == 0);
    get->resumed = partial && get->size;
    transfer->start = get->size = partial ? get->size : 0;
    transfer->started = true;
    return ftruncate(get->file, get->size) == 0;
}

static size_t on_data(char *bytes, size_t size G_GNUC_UNUSED, size_t count, void *user)
{
    struct transfer *transfer = user;
    struct fv_http_get *get = transfer->get;
    if (code_of(transfer->curl) / 100 != 2)
        return count;
    size_t done = 0;
    ssize_t written = transfer->started || start_body(transfer) ? 0 : -1;
    while (written >= 0 && (done += (size_t)written) < count)
        written = write(get->file, bytes + done, count - done);
    get->write_error = written < 0 ? errno : 0;
    get->size += (int64_t)done;
    return done;
}

static int on_progress(void *user, curl_off_t total, curl_off_t done,
                       curl_off_t to_send G_GNUC_UNUSED, curl_off_t sent G_GNUC_UNUSED)
{
    struct transfer *transfer = user;
    const struct fv_http_get *get = transfer->get;
    transfer->too_large = MAX(total, done) > FV_MAX_MODEL_BYTES - transfer->start;
    if (transfer->started && done != total && !transfer->too_large)
        fv_report_download(get->name, get->size, total ? transfer->start + total : 0);
    return transfer->too_large || (get->cancelled && *get->cancelled);
}

static const char *endpoint(void)
{
    const char *given = g_getenv("HF_ENDPOINT");
    return given && *given ? given : HUGGING_FACE;
}

char *fv_http_mirror(const char *url)
{
    return g_str_has_prefix(url, HUGGING_FACE)
               ? g_build_path("/", endpoint(), url + strlen(HUGGING_FACE), NULL)
               : g_strdup(url);
}

/* By libcurl's own parser, so that this is where it will connect. */
static bool have_one_origin(const char *first, const char *second)
{
    static const CURLUPart parts[] = {CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT};
    g_autoptr(CURLU) one = curl_url(), other = curl_url();
    bool same = one && other && curl_url_set(one, CURLUPART_URL, first, 0) == CURLUE_OK &&
                curl_url_set(other, CURLUPART_URL, second, 0) == CURLUE_OK;
    for (size_t i = 0; same && i < G_N_ELEMENTS(parts); i++) {
        char *ours = NULL, *theirs = NULL;
        same = curl_url_get(one, parts[i], &ours, CURLU_DEFAULT_PORT) == CURLUE_OK &&
               curl_url_get(other, parts[i], &theirs, CURLU_DEFAULT_PORT) == CURLUE_OK &&
               g_ascii_strcasecmp(ours, theirs) == 0;
        curl_free(ours);
        curl_free(theirs);
    }
    return same;
}

static bool is_hugging_face(const char *url)
{
    return have_one_origin(url, endpoint()) || have_one_origin(url, HUGGING_FACE);
}

static fv_status authorize(CURL *curl, const char *url)
{
    const char *given = g_getenv("HF_TOKEN");
    g_autofree char *token = g_strstrip(g_strdup(given && is_hugging_face(url) ? given : ""));
    if (!*token)
        return FV_OK;
    if (!g_regex_match_simple("^[!-~]+$", token, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        return fv_fail(FV_FAILED, "%s: HF_TOKEN holds more than a token", url);
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, token);
    return FV_OK;
}

/* libcurl reads the proxy variables by itself. */
static void set_options(struct transfer *transfer, const char *url, char *cause)
{
    CURL *curl = transfer->curl;
    g_autofree char *range = g_strdup_printf("%" G_GINT64_FORMAT "-", transfer->get->size);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_RANGE, transfer->get->size ? range : NULL);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "fovea/" FOVEA_VERSION);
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
}

static fv_status judge_transport(const struct transfer *transfer, CURLcode result,
                                 const char *cause)
{
    struct fv_http_get *get = transfer->get;
    if (transfer->too_large)
        return fv_fail(FV_FAILED, "%s: it is past the limit of 2 GiB for a model", get->url);
    if (result == CURLE_ABORTED_BY_CALLBACK)
        return FV_END;
    curl_off_t connected = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_CONNECT_TIME_T, &connected);
    get->unreachable = result == CURLE_COULDNT_RESOLVE_HOST || result == CURLE_COULDNT_CONNECT ||
                       (result == CURLE_OPERATION_TIMEDOUT && !connected);
    get->transient = get->unreachable || result == CURLE_PARTIAL_FILE ||
                     result == CURLE_OPERATION_TIMEDOUT || result == CURLE_GOT_NOTHING ||
                     result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR ||
                     result == CURLE_HTTP2 || result == CURLE_HTTP2_STREAM;
    return fv_fail(FV_FAILED, "%s: %s", get->url, *cause ? cause : curl_easy_strerror(result));
}

static fv_status judge_answer(struct transfer *transfer, const char *url)
{
    struct fv_http_get *get = transfer->get;
    const long code = code_of(transfer->curl);
    /* There is nothing past what the file holds. */
    if (code == 416 && get->size) {
        get->resumed = true;
        return FV_OK;
    }
    if (code / 100 == 2) {
        get->write_error = transfer->started || start_body(transfer) ? 0 : errno;
        return FV_OK;
    }
    curl_off_t seconds = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RETRY_AFTER, &seconds);
    get->retry_after = MAX(seconds, 0);
    get->transient = code == 408 || code == 429 || (code / 100 == 5 && code != 501);
    return fv_fail(FV_FAILED, "%s: the server answers %ld%s", get->url, code,
                   (code == 401 || code == 403) && is_hugging_face(url)
                       ? " (a private or gated model needs an HF_TOKEN that may read it)"
                       : "");
}

/* Unlike CURLINFO_REDIRECT_URL, this is known even if the answer's body was cut short. */
static char *redirection(CURL *curl, const char *url)
{
    struct curl_header *location;
    g_autoptr(CURLU) target = curl_url();
    char *whole = NULL;
    if (code_of(curl) / 100 == 3 && target &&
        curl_easy_header(curl, "Location", 0, CURLH_HEADER, -1, &location) == CURLHE_OK &&
        curl_url_set(target, CURLUPART_URL, url, CURLU_GUESS_SCHEME) == CURLUE_OK &&
        curl_url_set(target, CURLUPART_URL, location->value, CURLU_ALLOW_SPACE) == CURLUE_OK)
        curl_url_get(target, CURLUPART_URL, &whole, 0);
    char *copy = g_strdup(whole);
    curl_free(whole);
    return copy;
}

/* `*next` is where the server redirects to. */
static fv_status request(struct fv_http_get *get, const char *url, char **next)
{
    char cause[CURL_ERROR_SIZE] = "";
    g_autoptr(CURL) curl = curl_easy_init();
    if (!curl)
        return fv_fail(FV_FAILED, "%s: libcurl could not start", url);
    struct transfer transfer = {.get = get, .curl = curl};
    set_options(&transfer, url, cause);
    FV_TRY(authorize(curl, url));
    const CURLcode result = curl_easy_perform(curl);
    if (transfer.started)
        fv_report_download(get->name, get->size, get->size);
    if ((*next = redirection(curl, url)))
        return FV_OK;
    /* The status says more than a fault in the body of an error. */
    return result == CURLE_OK || (code_of(curl) >= 400 && result != CURLE_ABORTED_BY_CALLBACK)
               ? judge_answer(&transfer, url)
               : judge_transport(&transfer, result, cause);
}

/* Redirects are followed here, so that each request gets the token or not by its own origin. */
fv_status fv_http_get(struct fv_http_get *get)
{
    get->resumed = get->transient = get->unreachable = false;
    get->retry_after = 0;
    g_autofree char *url = g_strdup(get->url);
    for (int i = 0; i <= MAX_REDIRECTS; i++) {
        char *next = NULL;
        FV_TRY(request(get, url, &next));
        if (!next)
            return FV_OK;
        g_free(url);
        url = next;
    }
    return fv_fail(FV_FAILED, "%s: it redirects more than %d times", get->url, MAX_REDIRECTS);
}
