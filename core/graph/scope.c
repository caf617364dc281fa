#include "graph/scope.h"

#include "base/document.h"
#include "base/properties.h"

#include <string.h>

enum {
    MAX_PARAM_DEPTH = 16,
    MAX_EXPANDED_BYTES = 128 << 20,
};

static const fv_value *unknown(fv_scope *scope, const fv_value *origin)
{
    return fv_value_new(scope->report->arena, FV_VALUE_UNKNOWN, origin, 0);
}

static const fv_value *literal(fv_scope *scope, const fv_value *use, char *text)
{
    fv_arena *arena = scope->report->arena;
    fv_value *value = fv_value_new_text(arena, use, fv_arena_take(arena, text));
    value->expanded = true;
    return value;
}

static const fv_value *from_environment(fv_scope *scope, const fv_value *use, const char *name)
{
    if (g_getenv(name)) {
        const fv_value origin = {.place = use->place};
        return literal(scope, &origin, g_strdup(g_getenv(name)));
    }
    fv_report_error(scope->report, use->place, "the environment has no '%s'; set it: export %s=...",
                    name, name);
    return unknown(scope, use);
}

static const fv_value *from_file(fv_scope *scope, const fv_value *use, const char *name)
{
    fv_arena *arena = scope->report->arena;
    const char *path = fv_value_path(arena, fv_value_new_text(arena, use, name));
    const char *text = fv_read_small_text(scope->report, path, use->place);
    if (!text)
        return unknown(scope, use);
    size_t size = strlen(text);
    while (size > 0 && (text[size - 1] == '\n' || text[size - 1] == '\r'))
        size--;
    return literal(scope, use, g_strndup(text, size));
}

GPtrArray *fv_param_names(const fv_value *const *layers, size_t count)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t layer = 0; layer < count; layer++) {
        for (size_t i = 0; layers[layer] && i < layers[layer]->count; i++)
            g_ptr_array_add(names, (char *)layers[layer]->keys[i]->text);
    }
    return names;
}

static const fv_value *from_default(fv_scope *scope, const fv_value *value, const char *name)
{
    fv_arena *arena = scope->report->arena;
    fv_value *marked = FV_ARENA_NEW(arena, fv_value, 1);
    *marked = *value;
    if (!marked->param)
        marked->param = fv_arena_take(arena, g_strdup(name));
    return marked;
}

static const fv_value *missing_param(fv_scope *scope, const fv_value *use, const char *name,
                                     const fv_value *declared)
{
    fv_report *report = scope->report;
    if (!declared) {
        g_autoptr(GPtrArray) names = fv_param_names(scope->layers, FV_LAYER_COUNT);
        g_ptr_array_add(names, "stream");
        fv_report_error(report, use->place, "there is no param '%s'; %s", name,
                        fv_closest_word(name, names) ? fv_report_suggest(report, name, names)
                                                     : "declare it under 'params'");
    } else if (!scope->allow_unset) {
        fv_report_error(report, declared->place, "the param '%s' has no value; %s--set %s=...",
                        name,
                        strcmp(name, "input") == 0 ? "name a video, a folder or a camera after the "
                                                     "pipeline file, or use "
                                                   : "give it a default (\"\" for none), or use ",
                        name);
    }
    return from_default(scope, unknown(scope, use), name);
}

static const char *use_stream(const fv_scope *scope)
{
    if (scope->used_stream)
        *scope->used_stream = true;
    return scope->stream;
}

/* A value from outside the file is not searched for params. A setting is blamed by its name. */
static const fv_value *from_outside(fv_scope *scope, const fv_value *use, const fv_value *value,
                                    bool is_setting)
{
    GString *text = g_string_new(value->text);
    if (is_setting && scope->stream && strstr(text->str, "${stream}"))
        g_string_replace(text, "${stream}", use_stream(scope), 0);
    const fv_value origin = {.place = is_setting ? value->place : use->place};
    return literal(scope, &origin, g_string_free(text, FALSE));
}

static const fv_value *from_params(fv_scope *scope, const fv_value *use, const char *name)
{
    const fv_value *value = NULL;
    int layer = 0;
    while (layer < FV_LAYER_COUNT && !(value = fv_value_get(scope->layers[layer], name)))
        layer++;
    if (!value || (value->kind == FV_VALUE_NULL && layer == FV_LAYER_DEFAULTS))
        return missing_param(scope, use, name, value);
    if (scope->used)
        g_hash_table_add(scope->used, (fv_value *)value);
    if (layer == FV_LAYER_UNTRUSTED && !scope->validated) {
        fv_report_error(scope->report, value->place,
                        "it would change what the pipeline is made of; leave it out");
        return unknown(scope, use);
    }
    if ((layer == FV_LAYER_INPUT || layer == FV_LAYER_SETTINGS) && value->kind == FV_VALUE_TEXT)
        return from_outside(scope, use, value, layer == FV_LAYER_SETTINGS);
    if (scope->depth == MAX_PARAM_DEPTH) {
        fv_report_error(scope->report, use->place,
                        "the param '%s' is defined by way of itself; give it a plain value", name);
        return unknown(scope, use);
    }
    /* An entry's `input: "${input}/door"` builds on the file's `input`, not on its own. */
    const fv_value *entry = scope->layers[FV_LAYER_ENTRY];
    if (layer == FV_LAYER_ENTRY)
        scope->layers[FV_LAYER_ENTRY] = NULL;
    scope->depth++;
    value = fv_scope_expand(scope, value);
    scope->depth--;
    scope->layers[FV_LAYER_ENTRY] = entry;
    return layer == FV_LAYER_DEFAULTS ? from_default(scope, value, name) : value;
}

static const fv_value *look_up(fv_scope *scope, const fv_value *use, const char *name)
{
    if (g_str_has_prefix(name, "env:"))
        return from_environment(scope, use, name + strlen("env:"));
    if (g_str_has_prefix(name, "file:"))
        return from_file(scope, use, name + strlen("file:"));
    if (strcmp(name, "stream") != 0)
        return from_params(scope, use, name);
    if (scope->stream)
        return literal(scope, use, g_strdup(use_stream(scope)));
    fv_report_error(scope->report, use->place, "${stream} has no value here; use it in a step");
    return unknown(scope, use);
}

/* A text being put together, as it reads and as part of a GStreamer launch line. */
struct assembly {
    GString *text, *launch;
    bool in_quotes;
};

static void append_written(struct assembly *assembly, char letter)
{
    const GString *text = assembly->text;
    if (letter == '"' && (text->len == 0 || text->str[text->len - 1] != '\\'))
        assembly->in_quotes = !assembly->in_quotes;
    g_string_append_c(assembly->text, letter);
    g_string_append_c(assembly->launch, letter);
}

static void append_filled(struct assembly *assembly, const char *text)
{
    g_string_append(assembly->text, text);
    for (; *text; text++) {
        const bool special = assembly->in_quotes
                                 ? *text == '"' || *text == '\\'
                                 : !g_ascii_isalnum(*text) && !strchr("_./+-", *text);
        if (special)
            g_string_append_c(assembly->launch, '\\');
        g_string_append_c(assembly->launch, *text);
    }
}

/* `*at` points at "${", and is moved past its "}". */
static const fv_value *read_reference(fv_scope *scope, const fv_value *value, const char **at)
{
    const char *close = strchr(*at, '}');
    if (!close) {
        fv_report_error(scope->report, value->place,
                        "this '${' is never closed; add '}', or write '$${' to keep it as text");
        return unknown(scope, value);
    }
    g_autofree char *name = g_strstrip(g_strndup(*at + 2, close - *at - 2));
    *at = close + 1;
    return look_up(scope, value, name);
}

static const fv_value *expand_text(fv_scope *scope, const fv_value *value)
{
    fv_arena *arena = scope->report->arena;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) launch = g_string_new(NULL);
    struct assembly assembly = {text, launch, false};
    fv_value *result = FV_ARENA_NEW(arena, fv_value, 1);
    *result = *value;
    for (const char *at = value->text; *at;) {
        if (g_str_has_prefix(at, "$${")) {
            append_written(&assembly, '$');
            at += 2;
        } else if (!g_str_has_prefix(at, "${")) {
            append_written(&assembly, *at++);
        } else {
            const bool first = at == value->text;
            const fv_value *part = read_reference(scope, value, &at);
            if ((first && !*at) || part->kind == FV_VALUE_UNKNOWN) {
                *result = *part;
                result->filled_in = result->expanded = true;
                return result;
            }
            if (part->kind != FV_VALUE_NULL &&
                !fv_value_expect(scope->report, part, FV_VALUE_TEXT, "this param",
                                 "a single value, since it is used within text"))
                return unknown(scope, value);
            append_filled(&assembly, part->kind == FV_VALUE_TEXT ? part->text : "");
            result->folder = first ? part->folder : result->folder;
            result->param = part->param ? part->param : result->param;
            result->filled_in = true;
        }
        if (text->len > FV_MAX_FILE_BYTES) {
            fv_report_error(scope->report, value->place, "this text grows past 1 MiB; shorten it");
            return unknown(scope, value);
        }
    }
    result->text = fv_arena_take(arena, g_strdup(text->str));
    result->launch_text = result->filled_in ? fv_arena_take(arena, g_strdup(launch->str)) : NULL;
    result->expanded = true;
    return result;
}

bool fv_scope_is_spent(const fv_scope *scope)
{
    return fv_arena_bytes(scope->report->arena) > MAX_EXPANDED_BYTES;
}

const fv_value *fv_scope_expand(fv_scope *scope, const fv_value *value)
{
    fv_arena *arena = scope->report->arena;
    if (!value || value->expanded || value->kind == FV_VALUE_NULL ||
        value->kind == FV_VALUE_UNKNOWN)
        return value;
    if (fv_scope_is_spent(scope)) {
        static const fv_value too_large = {.kind = FV_VALUE_UNKNOWN, .place.file = ""};
        fv_report_error(scope->report, (fv_place){.file = value->place.file},
                        "with its params filled in, the pipeline is past 128 MiB; make it smaller");
        return &too_large;
    }
    if (value->kind == FV_VALUE_TEXT)
        return expand_text(scope, value);
    fv_value *result = fv_value_new(arena, value->kind, value, value->count);
    result->expanded = true;
    for (size_t i = 0; i < value->count; i++) {
        result->items[i] = fv_scope_expand(scope, value->items[i]);
        if (value->kind == FV_VALUE_MAP)
            result->keys[i] = value->keys[i];
    }
    return result;
}

GHashTable *fv_scope_params_used(fv_scope scope, const fv_value *value)
{
    g_autoptr(fv_report) ignored = fv_report_new();
    scope.report = ignored;
    scope.used = g_hash_table_new(NULL, NULL);
    fv_scope_expand(&scope, value);
    return scope.used;
}

const fv_value *fv_scope_open(fv_scope *scope, const fv_value *value)
{
    return value && value->kind == FV_VALUE_TEXT ? fv_scope_expand(scope, value) : value;
}

const fv_value *fv_scope_text(fv_scope *scope, const fv_value *map, const char *key)
{
    const fv_value *value = fv_scope_expand(scope, fv_value_get(map, key));
    g_autofree char *name = g_strdup_printf("'%s'", key);
    if (fv_value_is_blank(value) ||
        !fv_value_expect(scope->report, value, FV_VALUE_TEXT, name, "a single value"))
        return NULL;
    return value;
}

bool fv_scope_enabled(fv_scope *scope, const fv_value *map)
{
    if (!fv_value_get(map, "enabled"))
        return true;
    const fv_value *value = fv_scope_text(scope, map, "enabled");
    bool enabled = value != NULL;
    /* A param may be any text, so that a path can switch on the step that writes it. */
    if (value && !fv_parse_bool(value->text, &enabled) && !value->filled_in)
        fv_report_error(scope->report, value->place,
                        "'enabled' cannot be '%s'; it must be true, false or a param", value->text);
    return enabled;
}
