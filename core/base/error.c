/* The last error, and making a text fit to be shown: one line, whatever names are in it. */
#include "base/base.h"
#include "base/descriptors.h"

#include <string.h>

static GPrivate last_error = G_PRIVATE_INIT(g_free);

const char *fv_error_message(void)
{
    const char *message = g_private_get(&last_error);
    return message ? message : "";
}

fv_status fv_fail(fv_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) whole = g_string_new(g_strchomp(message));
    if (status == FV_FAILED || status == FV_TIMEOUT)
        fv_explain_descriptors(whole);
    g_private_replace(&last_error, fv_clean_message(whole->str));
    return status;
}

fv_status fv_fail_with_lines(fv_status status, const char *lines)
{
    g_private_replace(&last_error, g_strdup(lines));
    return status;
}

/* Besides the controls: Unicode's line separators, and what reorders the text after it. */
static bool is_dangerous(gunichar letter)
{
    return (g_unichar_iscntrl(letter) && letter != '\t') ||
           (letter >= 0x2028 && letter <= 0x202e) || (letter >= 0x2066 && letter <= 0x2069);
}

char *fv_escape_controls(const char *text)
{
    GString *line = g_string_new(NULL);
    while (*text) {
        gunichar letter = g_utf8_get_char_validated(text, -1);
        /* A terminal may take a stray byte for Latin-1, which has the C1 controls too. */
        const bool valid = g_unichar_validate(letter);
        const char *next = valid ? g_utf8_next_char(text) : text + 1;
        letter = valid ? letter : (guchar)*text;
        if (!is_dangerous(letter))
            g_string_append_len(line, text, next - text);
        else if (letter == '\n' || letter == '\r')
            g_string_append(line, letter == '\n' ? "\\n" : "\\r");
        else
            g_string_append_printf(line, letter > 0xff ? "\\u%04x" : "\\x%02x", letter);
        text = next;
    }
    return g_string_free(line, FALSE);
}

char *fv_clean_line(const char *text)
{
    g_autofree char *redacted = fv_redact(text);
    return fv_escape_controls(redacted);
}

char *fv_clean_message(const char *text)
{
    const char *report = fv_error_message();
    const char *quoted = strchr(report, '\n') ? strstr(text, report) : NULL;
    if (!quoted)
        return fv_clean_line(text);
    g_autofree char *start = g_strndup(text, quoted - text);
    g_autofree char *before = fv_clean_line(start);
    g_autofree char *after = fv_clean_line(quoted + strlen(report));
    return g_strconcat(before, report, after, NULL);
}
