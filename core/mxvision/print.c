/* A translation as YAML, in the manner of a file written by hand. */
#include "mxvision/mxvision.h"

#include <string.h>

enum {
    LINE_LENGTH = 100,
    STEP_INDENT = 8,
};

static void append_text(GString *yaml, const char *text)
{
    g_autoptr(GString) literal = g_string_new(text);
    g_string_replace(literal, "${", "$${", 0);
    if (g_regex_match_simple("^(?!null$)(-?[0-9.]|[a-z_/])[\\w./+-]*$", text,
                             G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0) &&
        g_str_is_ascii(text)) {
        g_string_append(yaml, text);
        return;
    }
    g_autofree char *valid = g_utf8_make_valid(literal->str, -1);
    g_string_append_c(yaml, '"');
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gunichar letter = g_utf8_get_char(at);
        /* YAML refuses or folds more characters than JSON does. */
        if (letter != ' ' && (!g_unichar_isprint(letter) || g_unichar_isspace(letter)))
            g_string_append_printf(yaml, letter > 0xffff ? "\\U%08x" : "\\u%04x", letter);
        else if (letter == '"' || letter == '\\')
            g_string_append_printf(yaml, "\\%c", *at);
        else
            g_string_append_unichar(yaml, letter);
    }
    g_string_append_c(yaml, '"');
}

static size_t column_of(const GString *yaml)
{
    const char *line = g_strrstr_len(yaml->str, (gssize)yaml->len, "\n");
    return yaml->str + yaml->len - (line ? line + 1 : yaml->str);
}

/* With an indent, it goes on to further lines as they fill. */
static void append_inline(GString *yaml, const fv_value *value, int indent)
{
    if (value->kind == FV_VALUE_TEXT) {
        append_text(yaml, value->text);
        return;
    }
    const bool map = value->kind == FV_VALUE_MAP;
    g_string_append_c(yaml, map ? '{' : '[');
    for (size_t i = 0; i < value->count; i++) {
        g_autoptr(GString) entry = g_string_new(NULL);
        if (map) {
            append_text(entry, value->keys[i]->text);
            g_string_append(entry, ": ");
        }
        append_inline(entry, value->items[i], 0);
        const bool wraps = i && indent && column_of(yaml) + entry->len + 3 > LINE_LENGTH;
        g_string_append_printf(yaml, "%s%*s%s",
                               !i      ? ""
                               : wraps ? ",\n"
                                       : ",",
                               wraps ? indent : i > 0, "", entry->str);
    }
    g_string_append_c(yaml, map ? '}' : ']');
}

/* What follows a key's colon: on its line if that fits, and else a line for each entry. */
static void append_entry(GString *yaml, const fv_value *value, int indent)
{
    g_autoptr(GString) line = g_string_new(" ");
    append_inline(line, value, 0);
    if (value->kind != FV_VALUE_MAP || column_of(yaml) + line->len <= LINE_LENGTH) {
        g_string_append_c(yaml, ' ');
        append_inline(yaml, value, indent);
        return;
    }
    for (size_t i = 0; i < value->count; i++) {
        g_string_append_printf(yaml, "\n%*s", indent, "");
        append_text(yaml, value->keys[i]->text);
        g_string_append_c(yaml, ':');
        append_entry(yaml, value->items[i], indent + 2);
    }
}

char *fv_mxvision_print(const fv_value *translated, bool partial)
{
    GString *yaml = g_string_new(
        partial ? "# Imported from mxVision with --no-models, so without what its AIPP, .cfg and "
                  "label\n"
                  "# files say: colours, normalisation and thresholds are only the defaults.\n"
                : "# Imported from mxVision.\n");
    g_string_append(yaml, "version: 1\nstreams:");
    const fv_value *streams = fv_value_get(translated, "streams");
    for (size_t i = 0; i < streams->count; i++) {
        g_string_append(yaml, "\n  ");
        append_text(yaml, streams->keys[i]->text);
        g_string_append_c(yaml, ':');
        for (size_t j = 0; j < streams->items[i]->count; j++) {
            const fv_value *step = streams->items[i]->items[j];
            const bool bare = step->kind == FV_VALUE_TEXT;
            g_string_append_printf(yaml, "\n    - %s%s", (bare ? step : step->keys[0])->text,
                                   bare ? "" : ":");
            if (!bare)
                append_entry(yaml, step->items[0], STEP_INDENT);
        }
    }
    return g_string_free(g_string_append_c(yaml, '\n'), FALSE);
}
