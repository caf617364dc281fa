#include "source/digest.h"

#include <curl/curl.h>
#include <glib.h>

static const long patience = 3; /* seconds */

/* Of several digests, FFmpeg answers the last. */
static size_t read_header(const char *bytes, size_t size, size_t count, void *unsupported)
{
    g_autofree char *line = g_ascii_strdown(bytes, (gssize)(size * count));
    if (g_str_has_prefix(line, "www-authenticate:") && strstr(line, "digest "))
        *(bool *)unsupported = g_regex_match_simple("algorithm=\"?sha", line, G_REGEX_RAW, 0);
    return size * count;
}

static size_t refuse_body(G_GNUC_UNUSED const char *bytes, G_GNUC_UNUSED size_t size,
                          G_GNUC_UNUSED size_t count, G_GNUC_UNUSED void *user)
{
    return 0;
}

static int is_stopping(void *node, G_GNUC_UNUSED curl_off_t to_get, G_GNUC_UNUSED curl_off_t got,
                       G_GNUC_UNUSED curl_off_t to_send, G_GNUC_UNUSED curl_off_t sent)
{
    return fv_node_stopping(node);
}

static char *without_login(const char *uri)
{
    const char *host = strstr(uri, "://") + 3;
    const char *at = g_strrstr_len(host, (gssize)strcspn(host, "/?#"), "@");
    return g_strdup_printf("%.*s%s", (int)(host - uri), uri, at ? at + 1 : host);
}

bool digest_is_unsupported(fv_node *node, const struct video_options *options)
{
    CURL *curl = curl_easy_init();
    if (!curl)
        return false;
    bool unsupported = false;
    g_autofree char *url = without_login(options->uri);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    if (address_has_scheme(url, "rtsp")) {
        curl_easy_setopt(curl, CURLOPT_RTSP_REQUEST, (long)CURL_RTSPREQ_DESCRIBE);
        curl_easy_setopt(curl, CURLOPT_RTSP_STREAM_URI, url);
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    }
    if (is_given(options->tls.ca_file))
        curl_easy_setopt(curl, CURLOPT_CAINFO, options->tls.ca_file);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, (long)options->tls.verify);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, options->tls.verify ? 2L : 0L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, patience);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, read_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, &unsupported);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, refuse_body);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_stopping);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, node);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_perform(curl);
    curl_easy_cleanup(curl);
    return unsupported;
}
