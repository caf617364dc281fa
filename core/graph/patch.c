#include "graph/patch.h"

#include "base/document.h"

#include <string.h>

static size_t patch_count(const fv_scope *scope)
{
    return scope->patch ? scope->patch->count : 0;
}

size_t fv_patch_new_steps(const fv_scope *scope)
{
    size_t count = 0;
    for (size_t i = 0; i < patch_count(scope); i++)
        count += scope->patch->steps[i].is_new;
    return count;
}

static fv_value origin_of(fv_arena *arena, const fv_step_patch *patch)
{
    const char *name = patch->new_name ? patch->new_name : patch->name;
    return (fv_value){.place.file = fv_arena_take(arena, g_strdup_printf("step '%s'", name))};
}

static fv_value *plain_text(fv_arena *arena, const fv_value *origin, const char *text)
{
    fv_value *value = fv_value_new_text(arena, origin, fv_arena_take(arena, g_strdup(text)));
    value->expanded = true;
    return value;
}

static const fv_value *map_of(fv_arena *arena, const char *key, const fv_value *item)
{
    fv_value *map = fv_value_new(arena, FV_VALUE_MAP, item, 1);
    map->keys[0] = plain_text(arena, item, key);
    map->items[0] = item;
    return map;
}

const fv_value *fv_patch_extend(const fv_scope *scope, const fv_value *list)
{
    fv_arena *arena = scope->report->arena;
    fv_value *all =
        fv_value_new(arena, FV_VALUE_LIST, list, list->count + fv_patch_new_steps(scope));
    size_t count = 0;
    for (; count < list->count; count++)
        all->items[count] = list->items[count];
    for (size_t i = 0; i < patch_count(scope); i++) {
        const fv_step_patch *patch = &scope->patch->steps[i];
        if (!patch->is_new)
            continue;
        const fv_value origin = origin_of(arena, patch);
        const fv_value *name = plain_text(arena, &origin, patch->name);
        all->items[count++] = map_of(arena, patch->plugin, map_of(arena, "name", name));
    }
    return all;
}

static bool is_fixed(const fv_scope *scope, const fv_value *value)
{
    const fv_value *settings = scope->layers[FV_LAYER_SETTINGS];
    bool fixed = g_str_has_prefix(value->place.file, "--set");
    if (fixed || !settings || settings->count == 0)
        return fixed;
    g_autoptr(GHashTable) used = fv_scope_params_used(*scope, value);
    for (size_t i = 0; i < settings->count; i++)
        fixed |= g_hash_table_contains(used, settings->items[i]);
    return fixed;
}

static const char **find_fixed(const fv_scope *scope, const fv_value *settings)
{
    const size_t count = settings ? settings->count : 0;
    const char **keys = FV_ARENA_NEW(scope->report->arena, const char *, count + 1);
    for (size_t i = 0, found = 0; i < count; i++) {
        if (is_fixed(scope, settings->items[i]))
            keys[found++] = settings->keys[i]->text;
    }
    return keys;
}

/* A word that is also the type of the step's events goes on meaning the type. */
static const fv_value *rename_word(const fv_scope *scope, const fv_registry *registry,
                                   const fv_value *word, bool may_be_type)
{
    for (size_t i = 0; word->kind == FV_VALUE_TEXT && i < patch_count(scope); i++) {
        const fv_step_patch *patch = &scope->patch->steps[i];
        if (!patch->new_name || strcmp(patch->name, word->text) != 0)
            continue;
        const fv_plugin *plugin = fv_registry_find(registry, patch->plugin);
        if (!may_be_type || !plugin || !plugin->events ||
            !g_strv_contains(plugin->events, word->text))
            return plain_text(scope->report->arena, word, patch->new_name);
    }
    return word;
}

/* In a word, a list of words, or the keys of a map of attributes, which zones name. */
static const fv_value *rename_in(fv_scope *scope, const fv_registry *registry,
                                 const fv_value *written, bool may_be_type)
{
    const fv_value *value = fv_scope_expand(scope, written);
    if (value->kind != FV_VALUE_LIST && value->kind != FV_VALUE_MAP)
        return rename_word(scope, registry, value, may_be_type);
    fv_value *renamed = fv_value_new(scope->report->arena, value->kind, value, value->count);
    renamed->expanded = true;
    for (size_t i = 0; i < value->count; i++) {
        renamed->items[i] = value->items[i];
        if (value->kind == FV_VALUE_MAP)
            renamed->keys[i] = rename_word(scope, registry, value->keys[i], false);
        else
            renamed->items[i] = rename_word(scope, registry, value->items[i], may_be_type);
    }
    return renamed;
}

static const fv_value *rename_key(fv_scope *scope, const fv_registry *registry,
                                  const fv_value *settings, const char *key, bool may_be_type)
{
    fv_arena *arena = scope->report->arena;
    const fv_value *value = fv_value_get(settings, key);
    if (fv_value_is_blank(value))
        return settings;
    return fv_value_overlay(arena, settings,
                            map_of(arena, key, rename_in(scope, registry, value, may_be_type)));
}

static const fv_value *follow_renames(fv_scope *scope, const fv_registry *registry,
                                      const fv_plugin *plugin, const fv_value *settings)
{
    bool renames = false;
    for (size_t i = 0; i < patch_count(scope); i++)
        renames |= scope->patch->steps[i].new_name != NULL;
    if (!renames || !fv_scope_enabled(scope, settings))
        return settings;
    settings = rename_key(scope, registry, settings, "when", true);
    for (size_t i = 0; i < plugin->properties.count; i++) {
        const fv_property *property = &plugin->properties.items[i];
        const bool lists_events = property->type == FV_TYPE_TEXTS && property->needs == FV_EVENTS;
        if (lists_events || property->type == FV_TYPE_STEP ||
            (property->type == FV_TYPE_MAP && (plugin->needs & (FV_OBJECTS | FV_TRACKS))))
            settings = rename_key(scope, registry, settings, property->name, lists_events);
    }
    return settings;
}

/* Nothing is filled into it, and it has no line, since its JSON is not what anyone wrote. */
static const fv_value *plain_copy(fv_arena *arena, const fv_value *origin, const fv_value *value)
{
    fv_value *copy = fv_value_new(arena, value->kind, origin, value->count);
    copy->text = value->text;
    copy->expanded = true;
    for (size_t i = 0; i < value->count; i++) {
        copy->items[i] = plain_copy(arena, origin, value->items[i]);
        if (value->kind == FV_VALUE_MAP)
            copy->keys[i] = plain_copy(arena, origin, value->keys[i]);
    }
    return copy;
}

static const fv_value *put(fv_report *report, const fv_step *step, const fv_value *settings,
                           const char *key, const fv_value *value)
{
    if (g_strv_contains(step->fixed, key))
        fv_report_error(report, value->place, "'%s' is fixed by --set; leave it as it is", key);
    return fv_value_overlay(report->arena, settings, map_of(report->arena, key, value));
}

static const fv_value *apply(fv_report *report, const fv_step *step, const fv_step_patch *patch,
                             const fv_value *settings)
{
    const fv_value origin = origin_of(report->arena, patch);
    if (patch->removed)
        return put(report, step, settings, "enabled", plain_text(report->arena, &origin, "false"));
    const fv_value *values =
        patch->values ? fv_document_parse(report, patch->values, strlen(patch->values), &origin)
                      : NULL;
    for (size_t i = 0; values && values->kind == FV_VALUE_MAP && i < values->count; i++) {
        if (!patch->yields || !g_strv_contains(step->fixed, values->keys[i]->text))
            settings = put(report, step, settings, values->keys[i]->text,
                           plain_copy(report->arena, &origin, values->items[i]));
    }
    return settings;
}

const fv_value *fv_patch_step(fv_scope *scope, const fv_registry *registry, fv_step *step,
                              const fv_plugin *plugin, const fv_value *settings)
{
    step->fixed = find_fixed(scope, settings);
    settings = follow_renames(scope, registry, plugin, settings);
    for (size_t i = 0; i < patch_count(scope); i++) {
        const fv_step_patch *patch = &scope->patch->steps[i];
        if (strcmp(patch->plugin, plugin->name) == 0 &&
            (patch->is_new ? strcmp(patch->name, step->name) == 0
                           : patch->position == step->position))
            settings = apply(scope->report, step, patch, settings);
    }
    return settings;
}

static void insert_after(fv_arena *arena, fv_graph *graph, fv_step *before, fv_step *step)
{
    fv_step **steps = FV_ARENA_NEW(arena, fv_step *, graph->step_count + 1);
    size_t count = 0;
    for (size_t i = 0; i < graph->step_count; i++) {
        fv_step *other = steps[count++] = graph->steps[i];
        for (size_t j = 0; j < other->input_count; j++)
            other->inputs[j] = other->inputs[j] == before ? step : other->inputs[j];
        if (other == before)
            steps[count++] = step;
    }
    step->inputs = FV_ARENA_NEW(arena, fv_step *, 1);
    step->inputs[0] = before;
    step->input_count = 1;
    step->reader_count = before->reader_count;
    before->reader_count = 1;
    graph->steps = steps;
    graph->step_count = count;
    for (size_t i = 0; i < count; i++)
        steps[i]->index = i;
}

static void rename_step(fv_arena *arena, fv_step *step, const char *name)
{
    step->former_name = step->name;
    step->name = fv_arena_take(arena, g_strdup(name));
}

void fv_patch_graph(const fv_scope *scope, fv_graph *graph, const GPtrArray *steps)
{
    fv_report *report = scope->report;
    if (steps->len < fv_patch_new_steps(scope))
        return;
    const size_t written = steps->len - fv_patch_new_steps(scope);
    /* Backwards, since each comes to stand before those that follow the same step. */
    for (size_t i = patch_count(scope), next = steps->len; i-- > 0;) {
        const fv_step_patch *patch = &scope->patch->steps[i];
        fv_step *step = patch->position < written ? steps->pdata[patch->position] : NULL;
        fv_step *added = patch->is_new ? steps->pdata[--next] : NULL;
        graph->lost_steps |= patch->removed;
        if (!step || (added ? !step->enabled : strcmp(step->name, patch->name) != 0)) {
            fv_report_error(report, origin_of(report->arena, patch).place,
                            "the file has changed meanwhile; try again");
            continue;
        }
        if (added && added->enabled)
            insert_after(report->arena, graph, step, added);
        if (patch->new_name)
            rename_step(report->arena, added ? added : step, patch->new_name);
    }
}
