#include "graph/overrides.h"

#include "base/document.h"

#include <string.h>

enum {
    MAX_KEYS = 3, /* as in infer.input.color */
};

struct override {
    GStrv keys; /* the first is the step */
    const fv_value *value;
    bool used;
};

struct fv_overrides {
    fv_report *report;
    GArray *list;
    GPtrArray *steps; /* the names that a setting could have given */
    const fv_step_edit *edits;
    size_t edit_count;
};

static void clear_override(void *data)
{
    g_strfreev(((struct override *)data)->keys);
}

fv_overrides *fv_overrides_new(fv_report *report)
{
    fv_overrides *overrides = g_new(fv_overrides, 1);
    *overrides = (fv_overrides){.report = report,
                                .list = g_array_new(FALSE, FALSE, sizeof(struct override)),
                                .steps = g_ptr_array_new()};
    g_array_set_clear_func(overrides->list, clear_override);
    return overrides;
}

void fv_overrides_free(fv_overrides *overrides)
{
    g_array_unref(overrides->list);
    g_ptr_array_unref(overrides->steps);
    g_free(overrides);
}

static const fv_value *plain_text(fv_arena *arena, const fv_value *origin, const char *text)
{
    fv_value *plain = fv_value_new_text(arena, origin, fv_arena_take(arena, g_strdup(text)));
    plain->expanded = true;
    return plain;
}

void fv_overrides_add(fv_overrides *overrides, const char *target, const char *text)
{
    fv_arena *arena = overrides->report->arena;
    const fv_value origin = {.place.file =
                                 fv_arena_take(arena, g_strconcat("--set ", target, NULL))};
    /* A path may start with a bracket too, but hardly ends with one. */
    const bool has_items = g_regex_match_simple("^(\\[.*\\]|\\{.*: .*\\})$", text, G_REGEX_RAW, 0);
    const fv_value *value = has_items
                                ? fv_document_parse(overrides->report, text, strlen(text), &origin)
                                : plain_text(arena, &origin, text);
    if (value)
        g_array_prepend_vals(overrides->list,
                             &(struct override){g_strsplit(target, ".", MAX_KEYS), value, false},
                             1);
}

static const fv_value *put(fv_arena *arena, const fv_value *map, char *const *keys,
                           const fv_value *value)
{
    if (!*keys)
        return value;
    fv_value *change = fv_value_new(arena, FV_VALUE_MAP, map ? map : value, 1);
    change->keys[0] = fv_value_new_text(arena, value, fv_arena_take(arena, g_strdup(*keys)));
    change->items[0] = put(arena, fv_value_get(map, *keys), keys + 1, value);
    return fv_value_overlay(arena, map, change);
}

/* "a,b" is a list, for a property that takes one. */
static const fv_value *value_for(fv_report *report, const fv_plugin *plugin,
                                 const struct override *one)
{
    for (size_t i = 0; one->value->kind == FV_VALUE_TEXT && i < plugin->properties.count; i++) {
        const fv_property *property = &plugin->properties.items[i];
        if (property->type < FV_TYPE_NUMBERS || property->type > FV_TYPE_LABELS ||
            strcmp(property->name, one->keys[1]) != 0 || !strchr(one->value->text, ','))
            continue;
        g_autofree char *yaml = g_strdup_printf("[%s]", one->value->text);
        const fv_value *list = fv_document_parse(report, yaml, strlen(yaml), one->value);
        return list ? list : fv_value_new(report->arena, FV_VALUE_UNKNOWN, one->value, 0);
    }
    return one->value;
}

const fv_value *fv_overrides_apply(fv_overrides *overrides, const fv_plugin *plugin,
                                   const char *name, int number, const fv_value *settings)
{
    if (overrides->list->len &&
        !g_ptr_array_find_with_equal_func(overrides->steps, name, g_str_equal, NULL))
        g_ptr_array_add(overrides->steps, (char *)name);
    g_autofree char *numbered = g_strdup_printf("%s#%d", name, number);
    for (guint i = 0; i < overrides->list->len; i++) {
        struct override *one = &g_array_index(overrides->list, struct override, i);
        if (!g_strv_contains(FV_CHOICES(plugin->name, name, numbered), one->keys[0]))
            continue;
        one->used = true;
        settings = put(overrides->report->arena, settings, one->keys + 1,
                       value_for(overrides->report, plugin, one));
    }
    return settings;
}

void fv_overrides_set_edits(fv_overrides *overrides, const fv_step_edit *edits, size_t count)
{
    overrides->edits = edits;
    overrides->edit_count = count;
}

const fv_value *fv_overrides_edit(const fv_overrides *overrides, const char *stream,
                                  size_t position, const fv_value *settings)
{
    fv_arena *arena = overrides->report->arena;
    const fv_value origin = {.place.file = "the command line"};
    for (size_t i = 0; i < overrides->edit_count; i++) {
        const fv_step_edit *edit = &overrides->edits[i];
        if (edit->position == position && strcmp(edit->stream, stream) == 0)
            settings = put(arena, settings, (char *[]){(char *)edit->key, NULL},
                           plain_text(arena, &origin, edit->value));
    }
    return settings;
}

void fv_overrides_check_used(const fv_overrides *overrides)
{
    for (guint i = 0; i < overrides->list->len; i++) {
        const struct override *one = &g_array_index(overrides->list, struct override, i);
        if (!one->used)
            fv_report_error(overrides->report, one->value->place, "the file has no step '%s'; %s",
                            one->keys[0],
                            fv_report_suggest(overrides->report, one->keys[0], overrides->steps));
    }
}
