#include "base/url.h"

#include <glob.h>
#include <string.h>

#define SECRET_KEY "[\\w-]*(?:pas|pw|token|secret|auth|key|sig)[\\w-]*"

/* What cameras and FFmpeg's protocols take in a query, and is no one's secret. */
#define HARMLESS_KEY                                                                               \
    "(?:action|audio|buffer_size|camera|ch|channel|chn|cmd|codec|compression|download|enablesrtp|" \
    "fifo_size|format|fps|height|latency|listen|mode|overrun_nonfatal|pkt_size|profile|proto|"     \
    "quality|resolution|stream|streamprofile|streamtype|subtype|tcp|timeout|transport|"            \
    "transportmode|udp|unicast|user|username|video|videocodec|width)"

enum pattern {
    LOGIN,
    IN_PATH,
    IN_QUERY,
    PATTERN_COUNT,
};

static void *compile_patterns(void *unused G_GNUC_UNUSED)
{
    static const char *const sources[] = {
        /* People paste passwords unescaped, so one runs to the last "@". Digits are a port if the
         * name before them can only be a host, or if that "@" is in the query. A login with no
         * colon may be a token. */
        [LOGIN] = ("^(?:[\\w+.-]*[:;]?[/\\\\]+|(?![\\w+.-]+://))"
                   "(?:(?!(?:[\\w-]+\\.[\\w.-]+|localhost|\\[[^]]*]):\\d+/|\\[[^]]*]/|"
                   "[^:/]*:\\d+/[^@]*\\?)[^:/]*:\\K.*|(?<=//)\\K[^:/?]+)(?=@)"),
        /* Some cameras take /user=admin_password=x_channel=1. RTMP ends in the stream's key, and
         * some recorders give each stream a long random name. What is no port is a password that
         * has lost its "@". */
        [IN_PATH] =
            ("^\\w+://[\\w.-]+:\\K(?!\\d{0,5}(?:[/#]|$))[^/]+|[/&;]p=\\K[^&]+|"
             "[/_&;]" SECRET_KEY "=\\K[^&]+|(?<!/)/(?:pass(?:word)?|pwd|token|key)/\\K[^/]+|"
             "^rtmp\\w*://[^/]+/[^/?]+/\\K[^?]+|#\\K.+|"
             "(?<!/)/\\K(?-i:(?=[a-z\\d]*[A-Z])(?=[A-Z\\d]*[a-z]))[a-z\\d]{16,}(?![^/])"),
        [IN_QUERY] = ("(?:^\\?|&)(?!" HARMLESS_KEY "(?:=[\\w.,+-]*)?(?:&|$))"
                      "(?:[\\w.%\\[\\]-]+=)?+\\K[^&]+"),
    };
    GRegex **patterns = g_new(GRegex *, PATTERN_COUNT);
    for (size_t i = 0; i < PATTERN_COUNT; i++)
        patterns[i] =
            g_regex_new(sources[i], G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_CASELESS, 0, NULL);
    return patterns;
}

/* Marks the matches in the first `length` bytes, or all of those if they are too much for the
 * matcher. False if there are none. */
static bool mark(enum pattern which, const char *text, size_t length, bool *secret)
{
    static GOnce once = G_ONCE_INIT;
    const GRegex *pattern = ((GRegex **)g_once(&once, compile_patterns, NULL))[which];
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GError) error = NULL;
    const bool found = g_regex_match_full(pattern, text, (gssize)length, 0, 0, &match, &error);
    for (bool more = found; more; more = g_match_info_next(match, &error)) {
        int start = 0, end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        memset(secret + start, true, end - start);
    }
    if (error)
        memset(secret, true, length);
    return found;
}

char *fv_url_replace_secrets(const char *url, fv_secret_fn replace, void *user)
{
    const size_t length = strlen(url);
    g_autofree bool *secret = g_new0(bool, length + 1);
    /* A password may have a "?" or a "#" in it. */
    const size_t host = mark(LOGIN, url, length, secret) ? strcspn(url, "@") : 0;
    const size_t query = host + strcspn(url + host, "?");
    mark(IN_PATH, url + host, query - host, secret + host);
    mark(IN_QUERY, url + query, length - query, secret + query);
    /* A secret in the path runs on past a "?". */
    if (query > 0 && secret[query - 1] && memchr(url + host, '=', query - host))
        memset(secret + query, true, strcspn(url + query, "&"));

    GString *result = g_string_new(NULL);
    for (size_t start = 0, end = 0; start < length; start = end) {
        while (end < length && secret[end] == secret[start])
            end++;
        g_autofree char *part = g_strndup(url + start, end - start);
        if (secret[start])
            replace(result, part, user);
        else
            g_string_append(result, part);
    }
    return g_string_free(result, FALSE);
}

bool fv_is_mistyped_url(const char *text, const char *folder)
{
    if (!strpbrk(text, "@=") || strstr(text, "://") || text[0] == '~' ||
        !g_regex_match_simple("^\\S*?(:\\S.*@|[?&][\\w-]+=|/\\S*(pass|password|pwd)=)", text,
                              G_REGEX_RAW, 0))
        return false;
    const size_t slashes = strspn(text, "/");
    g_autofree char *first = g_strndup(text, slashes + strcspn(text + slashes, "/"));
    g_autofree char *path = g_build_filename(folder && !slashes ? folder : "", first, NULL);
    glob_t matches;
    const bool matched = glob(path, GLOB_NOSORT, NULL, &matches) == 0;
    globfree(&matches);
    return !matched && !g_file_test(path, G_FILE_TEST_EXISTS);
}
