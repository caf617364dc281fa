#include "graph/settings.h"

#include "base/document.h"

#include <string.h>

/* A setting is text, unless it stands in for a list or a map. */
static const fv_value *read_setting(fv_report *report, const fv_value *origin, const char *text,
                                    const fv_value *declared)
{
    const bool has_items = declared->kind == FV_VALUE_LIST || declared->kind == FV_VALUE_MAP;
    if (!has_items || !*text)
        return fv_value_new_text(report->arena, origin,
                                 fv_arena_take(report->arena, g_strdup(text)));
    const bool bare = declared->kind == FV_VALUE_LIST && *text != '[';
    g_autofree char *yaml = g_strdup_printf(bare ? "[%s]" : "%s", text);
    const fv_value *value = fv_document_parse(report, yaml, strlen(yaml), origin);
    return value ? value : fv_value_new(report->arena, FV_VALUE_UNKNOWN, origin, 0);
}

const fv_value *fv_settings_read(fv_report *report, const char *const *settings,
                                 const fv_value *defaults, fv_overrides *overrides)
{
    fv_arena *arena = report->arena;
    const fv_value origin = {.place.file = "--set"};
    const size_t count = settings ? g_strv_length((char **)settings) : 0;
    fv_value *map = fv_value_new(arena, FV_VALUE_MAP, &origin, count);
    map->count = 0;
    /* Backwards, since the last setting of a name counts and a map gives its first. */
    for (size_t i = count; i-- > 0;) {
        const char *equals = strchr(settings[i], '=');
        if (!equals) {
            fv_report_error(report, origin.place, "'%s' has no value; write name=value",
                            settings[i]);
            continue;
        }
        const char *name = fv_arena_take(arena, g_strndup(settings[i], equals - settings[i]));
        const fv_value *declared = fv_value_get(defaults, name);
        if (!declared && strchr(name, '.')) {
            fv_overrides_add(overrides, name, equals + 1);
            continue;
        }
        if (!declared) {
            g_autoptr(GPtrArray) names = fv_param_names(&defaults, 1);
            fv_report_error(report, origin.place, "the file has no param '%s'; %s", name,
                            fv_report_suggest(report, name, names));
            continue;
        }
        map->keys[map->count] = fv_value_new_text(arena, &origin, name);
        const fv_value named = {.place.file =
                                    fv_arena_take(arena, g_strconcat("--set ", name, NULL))};
        map->items[map->count++] = read_setting(report, &named, equals + 1, declared);
    }
    return map;
}

/* NULL once it is reported that the param is not an untrusted client's to set. */
static const fv_value *read_untrusted(const fv_scope *scope, const char *name, const char *text)
{
    fv_report *report = scope->report;
    const fv_value origin = {.place.file =
                                 fv_arena_take(report->arena, g_strdup_printf("param '%s'", name))};
    const fv_value *declared = fv_value_get(scope->layers[FV_LAYER_DEFAULTS], name);
    if (!declared) {
        g_autoptr(GPtrArray) names = fv_param_names(&scope->layers[FV_LAYER_DEFAULTS], 1);
        fv_report_error(report, origin.place, "the pipeline has no such param; %s",
                        fv_report_suggest(report, name, names));
        return NULL;
    }
    if (fv_value_get(scope->layers[FV_LAYER_SETTINGS], name)) {
        fv_report_error(report, origin.place, "it is fixed by --set; leave it out");
        return NULL;
    }
    const bool is_list = declared->kind == FV_VALUE_LIST || *text == '[';
    const fv_value kind = {.kind = is_list ? FV_VALUE_LIST : FV_VALUE_TEXT};
    fv_value *value = FV_ARENA_NEW(report->arena, fv_value, 1);
    *value = *read_setting(report, &origin, text, &kind);
    /* So that "${env:...}" in it stays text. */
    value->expanded = true;
    if (value->kind == FV_VALUE_MAP) {
        fv_report_error(report, origin.place, "it is a map; give a single value or a list");
        return NULL;
    }
    return value;
}

const fv_value *fv_settings_read_untrusted(const fv_scope *scope, const char *const *settings)
{
    fv_arena *arena = scope->report->arena;
    const fv_value origin = {.place.file = "params"};
    const size_t count = settings ? g_strv_length((char **)settings) : 0;
    fv_value *map = fv_value_new(arena, FV_VALUE_MAP, &origin, count);
    map->count = 0;
    for (size_t i = count; i-- > 0;) {
        const size_t length = strcspn(settings[i], "=");
        const char *name = fv_arena_take(arena, g_strndup(settings[i], length));
        const fv_value *value =
            read_untrusted(scope, name, settings[i][length] ? settings[i] + length + 1 : "");
        if (!value)
            continue;
        map->keys[map->count] = fv_value_new_text(arena, &origin, name);
        map->items[map->count++] = value;
    }
    return map;
}
