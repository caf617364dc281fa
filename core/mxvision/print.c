/* A translation as YAML, in the manner of a file written by hand. */
#include "base/url.h"
#include "mxvision/mxvision.h"

#include <string.h>

enum {
    LINE_LENGTH = 100,
    STEP_INDENT = 8,
};

static void append_scalar(GString *yaml, const char *text)
{
    if (g_regex_match_simple("^(?!null$)(-?[0-9.]|[a-z_/])[\\w./+-]*$", text,
                             G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0) &&
        g_str_is_ascii(text)) {
        g_string_append(yaml, text);
        return;
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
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

static char *escape_params(const char *text)
{
    GString *literal = g_string_new(text);
    g_string_replace(literal, "${", "$${", 0);
    return g_string_free(literal, FALSE);
}

static void append_text(GString *yaml, const char *text)
{
    g_autofree char *literal = escape_params(text);
    append_scalar(yaml, literal);
}

/* What the file takes from the environment, since it will be kept and shared. */
struct secrets {
    GPtrArray *values;
    GString *notes;
    fv_place place; /* of the URL at hand */
};

static void refer_to_secret(GString *url, const char *secret, void *user)
{
    struct secrets *secrets = user;
    guint index;
    const bool known =
        g_ptr_array_find_with_equal_func(secrets->values, secret, g_str_equal, &index);
    index = known ? index : secrets->values->len;
    g_autofree char *name =
        index ? g_strdup_printf("CAMERA_SECRET_%u", index + 1) : g_strdup("CAMERA_SECRET");
    g_string_append_printf(url, "${env:%s}", name);
    if (known)
        return;
    g_ptr_array_add(secrets->values, g_strdup(secret));
    g_string_append_printf(secrets->notes,
                           "# Set %s to what stands in its place on line %d of the original.\n",
                           name, secrets->place.line);
    fv_log(FV_LOG_WARNING,
           "%s:%d: a secret of this URL is left out; before a run, give it with: export %s=...",
           secrets->place.file, secrets->place.line, name);
}

/* False unless these are the settings of a camera. */
static bool append_camera(GString *yaml, const fv_value *settings, struct secrets *secrets)
{
    const fv_value *uri = fv_value_get(settings, "uri");
    if (!uri || !(fv_is_url(uri->text) || fv_is_mistyped_url(uri->text, NULL)))
        return false;
    secrets->place = uri->place;
    g_autofree char *literal = escape_params(uri->text);
    g_autofree char *shown = fv_url_replace_secrets(literal, refer_to_secret, secrets);
    for (size_t i = 0; i < settings->count; i++) {
        g_string_append_printf(yaml, "\n%*s%s: ", STEP_INDENT, "", settings->keys[i]->text);
        if (settings->items[i] == uri)
            append_scalar(yaml, shown);
        else
            append_text(yaml, settings->items[i]->text);
    }
    return true;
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
    const size_t heading = yaml->len;
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) notes = g_string_new(NULL);
    struct secrets secrets = {.values = values, .notes = notes};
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
            if (!bare && !append_camera(yaml, step->items[0], &secrets))
                append_entry(yaml, step->items[0], STEP_INDENT);
        }
    }
    g_string_insert(yaml, (gssize)heading, notes->str);
    return g_string_free(g_string_append_c(yaml, '\n'), FALSE);
}
