#include "base/base.h"

#include <string.h>

#define HIDDEN "***"

static GMutex lock;
static GPtrArray *secrets;

void fv_remember_secret(const char *secret)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!secrets)
        secrets = g_ptr_array_new();
    if (*secret && !g_ptr_array_find_with_equal_func(secrets, secret, g_str_equal, NULL))
        g_ptr_array_add(secrets, g_strdup(secret));
}

static const GRegex *password_pattern(void)
{
    static GRegex *pattern;
    if (g_once_init_enter(&pattern)) {
        /* People paste passwords into addresses unescaped, so one runs to the last "@". */
        const char *in_address = "://[^\\s:/]*:\\K\\S*(?=@)";
        const char *as_setting = "(?<![a-z])(?:password|passwd|pwd|pass|pw|token|secret)=\\K"
                                 "(?:\"(?:\\\\.|[^\"])*\"|(?:\\\\.|[^\\s&'\"])+)";
        g_autofree char *either = g_strconcat(in_address, "|", as_setting, NULL);
        g_once_init_leave(&pattern, g_regex_new(either, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
    }
    return pattern;
}

char *fv_redact(const char *text)
{
    GString *clean = g_string_new(text);
    g_mutex_lock(&lock);
    for (guint i = 0; secrets && i < secrets->len; i++)
        g_string_replace(clean, secrets->pdata[i], HIDDEN, 0);
    g_mutex_unlock(&lock);

    if (!strpbrk(clean->str, "@="))
        return g_string_free(clean, FALSE);
    char *redacted =
        g_regex_replace_literal(password_pattern(), clean->str, -1, 0, HIDDEN, 0, NULL);
    g_string_free(clean, TRUE);
    return redacted ? redacted : g_strdup(HIDDEN);
}
