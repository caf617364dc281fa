#include "base/base.h"

#include <string.h>

#define HIDDEN "***"
#define SECRET_KEY "(?i:[\\w-]*(?:pas|pw|token|secret|auth|key|sig)[\\w-]*)"

enum pattern {
    ADDRESS,
    IN_ADDRESS,
    IN_LAUNCH_LINE,
    PATTERN_COUNT,
};

static GMutex lock;
static GHashTable *stand_ins; /* for each text that holds a secret, what to show instead */

static void *compile_patterns(void *unused G_GNUC_UNUSED)
{
    static const char *const sources[] = {
        [ADDRESS] = "\\w+://\\S+",
        /* People paste passwords unescaped, so one runs to the last "@", unless it is a port. */
        [IN_ADDRESS] = "://[^:/]*:(?!\\d+/)\\K.*(?=@)|[?&;]" SECRET_KEY "=\\K[^&]+",
        [IN_LAUNCH_LINE] = "\\b[\\w-]*(?:password|passphrase|pw|token|secret)=\\K"
                           "(?:\"(?:\\\\.|[^\"])*\"|(?:\\\\.|\\S)+)",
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

static char *hide(enum pattern which, const char *text)
{
    char *hidden = g_regex_replace_literal(pattern(which), text, -1, 0, HIDDEN, 0, NULL);
    return hidden ? hidden : g_strdup(HIDDEN);
}

/* Consumes `stand_in`. */
static void remember(const char *text, char *stand_in)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!stand_ins)
        stand_ins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (*text && strcmp(text, stand_in) != 0)
        g_hash_table_insert(stand_ins, g_strdup(text), stand_in);
    else
        g_free(stand_in);
}

void fv_remember_secret(const char *secret)
{
    remember(secret, g_strdup(HIDDEN));
}

void fv_remember_address(const char *address)
{
    remember(address, hide(IN_ADDRESS, address));
}

void fv_remember_launch_line(const char *as_written, const char *escaped)
{
    g_autofree char *hidden = hide(IN_LAUNCH_LINE, escaped);
    if (strcmp(hidden, escaped) != 0)
        remember(as_written, g_steal_pointer(&hidden));
}

static gboolean hide_in_address(const GMatchInfo *match, GString *result,
                                void *unused G_GNUC_UNUSED)
{
    g_autofree char *address = g_match_info_fetch(match, 0);
    g_autofree char *hidden = hide(IN_ADDRESS, address);
    g_string_append(result, hidden);
    return FALSE;
}

char *fv_redact(const char *text)
{
    g_autoptr(GString) clean = g_string_new(text);
    g_mutex_lock(&lock);
    GHashTableIter each;
    if (stand_ins)
        g_hash_table_iter_init(&each, stand_ins);
    for (void *secret, *stand_in; stand_ins && g_hash_table_iter_next(&each, &secret, &stand_in);)
        g_string_replace(clean, secret, stand_in, 0);
    g_mutex_unlock(&lock);

    if (!strstr(clean->str, "://"))
        return g_strdup(clean->str);
    char *redacted =
        g_regex_replace_eval(pattern(ADDRESS), clean->str, -1, 0, 0, hide_in_address, NULL, NULL);
    return redacted ? redacted : g_strdup(HIDDEN);
}
