#include "base/base.h"
#include "base/url.h"

#include <fovea-private/edits.h>
#include <fovea/notify.h>

#include <string.h>

#define HIDDEN "***"

enum pattern {
    URL,
    IN_LAUNCH_LINE,
    PATTERN_COUNT,
};

static GMutex lock;
static GTree *stand_ins; /* for each text that holds a secret, what to show instead */

static void *compile_patterns(void *unused G_GNUC_UNUSED)
{
    static const char *const sources[] = {
        /* With a well-known scheme, the "://" may be mistyped. What ends a phrase is no part. */
        [URL] = ("(?:\\b\\w+://|\\b(?i:rtsps?|rtmps?|https?)(?::|;/|//))\\S*[^\\s'\",.:;)\\]}]"),
        [IN_LAUNCH_LINE] = ("\\b[\\w-]*(?:password|passwd|passphrase|pwd?|token|secret|key|headers|"
                            "cookies)\\s*=\\s*\\K"
                            "(?:\"(?:\\\\.|[^\"])*\"|(?:\\\\.|\\S)+)"),
    };
    GRegex **patterns = g_new(GRegex *, PATTERN_COUNT);
    for (size_t i = 0; i < PATTERN_COUNT; i++)
        patterns[i] = g_regex_new(sources[i], G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    return patterns;
}

static const GRegex *pattern(enum pattern which)
{
    static GOnce once = G_ONCE_INIT;
    return ((GRegex **)g_once(&once, compile_patterns, NULL))[which];
}

static void append_stars(GString *result, const char *secret G_GNUC_UNUSED,
                         void *user G_GNUC_UNUSED)
{
    g_string_append(result, HIDDEN);
}

/* Or else hiding "secret" would leave the end of "secret42" to be seen. */
static int longest_first(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    const size_t a_length = strlen(a), b_length = strlen(b);
    return a_length == b_length ? strcmp(a, b) : a_length > b_length ? -1 : 1;
}

/* Consumes `stand_in`. */
static void remember(const char *text, char *stand_in)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!stand_ins)
        stand_ins = g_tree_new_full(longest_first, NULL, g_free, g_free);
    if (*text && strcmp(text, stand_in) != 0)
        g_tree_insert(stand_ins, g_strdup(text), stand_in);
    else
        g_free(stand_in);
}

void fv_remember_secret(const char *secret)
{
    remember(secret, g_strdup(HIDDEN));
}

void fv_hide_secret(const char *text, const char *shown)
{
    remember(text, g_strdup(shown));
}

char *fv_url_hide_secrets(const char *url)
{
    return fv_url_replace_secrets(url, append_stars, NULL);
}

void fv_remember_url(const char *address)
{
    remember(address, fv_url_hide_secrets(address));
}

char *fv_redact_properties(const char *text)
{
    char *hidden = g_regex_replace_literal(pattern(IN_LAUNCH_LINE), text, -1, 0, HIDDEN, 0, NULL);
    return hidden ? hidden : g_strdup(HIDDEN);
}

void fv_remember_launch_line(const char *as_written, const char *escaped)
{
    g_autofree char *hidden = fv_redact_properties(escaped);
    const bool found = strcmp(hidden, escaped) != 0;
    /* Without its escapes, so that a URL in it is recognised. */
    g_auto(GStrv) parts = g_strsplit(hidden, "\\", -1);
    if (found)
        remember(as_written, g_strjoinv("", parts));
    if (found || strcmp(as_written, escaped) != 0)
        remember(escaped, g_strjoinv("", parts));
}

void fv_forget_secrets(void)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_clear_pointer(&stand_ins, g_tree_unref);
}

static gboolean hide_in_address(const GMatchInfo *match, GString *result,
                                void *unused G_GNUC_UNUSED)
{
    g_autofree char *address = g_match_info_fetch(match, 0);
    g_autofree char *hidden = fv_url_hide_secrets(address);
    g_string_append(result, hidden);
    return FALSE;
}

char *fv_redact(const char *text)
{
    g_autoptr(GString) clean = g_string_new(text);
    g_mutex_lock(&lock);
    for (GTreeNode *each = stand_ins ? g_tree_node_first(stand_ins) : NULL; each;
         each = g_tree_node_next(each))
        g_string_replace(clean, g_tree_node_key(each), g_tree_node_value(each), 0);
    g_mutex_unlock(&lock);

    if (!strchr(clean->str, '/') && !strchr(clean->str, '@'))
        return g_strdup(clean->str);
    char *redacted =
        g_regex_replace_eval(pattern(URL), clean->str, -1, 0, 0, hide_in_address, NULL, NULL);
    return redacted ? redacted : g_strdup(HIDDEN);
}
