#include "base/properties.h"
#include "base/url.h"
#include "graph/bare_models.h"
#include "graph/build.h"
#include "graph/patch.h"
#include "model/store.h"

#include <string.h>

enum {
    MAX_STEPS = 256,
};

fv_place fv_step_place(const fv_step *step, const char *property)
{
    const fv_value *value = property ? fv_value_get(step->settings, property) : NULL;
    return value ? value->place : step->place;
}

static const fv_plugin *find_plugin(fv_report *report, const fv_registry *registry,
                                    const fv_value *name, bool enabled)
{
    const fv_plugin *plugin = fv_registry_find(registry, name->text);
    if (plugin)
        return plugin;
    g_autoptr(GPtrArray) names = fv_registry_names(registry);
    const char *closest = fv_closest_word(name->text, names);
    const char *fix = strchr(name->text, ':') ? "put a space after the colon"
                      : closest               ? fv_report_suggest(report, name->text, names)
                                              : "'fovea plugins' lists those that there are";
    (enabled ? fv_report_error : fv_report_warning)(report, name->place,
                                                    "there is no plugin '%s'; %s", name->text, fix);
    return fv_registry_find(registry, closest);
}

static bool takes_model(const fv_plugin *plugin)
{
    for (size_t i = 0; i < plugin->properties.count; i++) {
        if (plugin->properties.items[i].type == FV_TYPE_MODEL)
            return true;
    }
    return false;
}

static void read_cards(fv_report *report, const fv_registry *registry, fv_step *step)
{
    const fv_property_list *table = &step->plugin->properties;
    step->cards = FV_ARENA_NEW(report->arena, const fv_card *, table->count);
    for (size_t i = 0; i < table->count; i++) {
        const fv_property *property = &table->items[i];
        if (property->type != FV_TYPE_MODEL)
            continue;
        const fv_value *model = fv_value_get(step->settings, property->name);
        if (fv_value_is_blank(model) && property->initial_text)
            model = fv_value_new_text(report->arena, &(fv_value){.place = step->place},
                                      property->initial_text);
        if (fv_value_is_blank(model) || model->kind != FV_VALUE_TEXT)
            continue;
        step->cards[i] =
            fv_card_resolve(report, model, step->settings, registry->decoders, registry->engines);
        if (step->cards[i] && !report->no_models && fv_store_check(step->cards[i]) != FV_OK)
            fv_report_error(report, model->place, "%s", fv_error_message());
    }
}

static void remember_mistyped_urls(const fv_step *step)
{
    for (size_t i = 0; i < step->plugin->properties.count; i++) {
        const fv_property *property = &step->plugin->properties.items[i];
        const fv_value *value = fv_value_get(step->settings, property->name);
        if (value && value->kind == FV_VALUE_TEXT &&
            (property->type == FV_TYPE_INPUT_PATH || property->type == FV_TYPE_TEXT) &&
            fv_is_mistyped_url(value->text, value->folder))
            fv_remember_url(value->text);
    }
}

static const fv_value *read_when(fv_report *report, const fv_value *given)
{
    if (fv_value_is_blank(given))
        return NULL;
    const bool several = given->kind == FV_VALUE_LIST;
    const size_t count = several ? given->count : 1;
    if (count == 0)
        fv_report_error(report, given->place, "'when' lists no events; name one, or remove it");
    fv_value *list = fv_value_new(report->arena, FV_VALUE_LIST, given, count);
    bool sound = count > 0;
    for (size_t i = 0; i < count; i++) {
        list->items[i] = several ? given->items[i] : given;
        sound &= fv_value_expect(report, list->items[i], FV_VALUE_TEXT, "'when'",
                                 "an event's type, name or step, or a list of those");
    }
    return sound ? list : NULL;
}

static void read_properties(fv_scope *scope, const fv_registry *registry, fv_step *step,
                            const fv_value *settings)
{
    fv_report *report = scope->report;
    const fv_plugin *plugin = step->plugin;
    g_autofree char *owner = g_strdup_printf("'%s'", plugin->name);
    const size_t errors_before = report->error_count;
    fv_properties_check_keys(report, &plugin->properties, settings, owner,
                             takes_model(plugin) ? FV_CHOICES(FV_CARD_STEP_KEYS, FV_RESERVED_KEYS)
                                                 : FV_CHOICES(FV_RESERVED_KEYS));
    if (!step->enabled)
        return;
    step->settings = fv_scope_expand(scope, settings);
    remember_mistyped_urls(step);
    step->state = fv_arena_alloc(report->arena, plugin->state_size);
    step->sound = fv_properties_read(report, &plugin->properties, step->settings, owner,
                                     step->place, step->state);
    const size_t excused_before = report->excused_count;
    read_cards(report, registry, step);
    step->sound &= report->error_count == errors_before && report->excused_count == excused_before;
    step->when = read_when(report, fv_value_get(step->settings, "when"));
}

static void choose_device(fv_scope *scope, fv_step *step, struct fv_device_choice choice)
{
    const fv_value *own = fv_scope_text(scope, step->settings, "device");
    fv_device_read(scope->report, own, &choice);
    const bool able = step->enabled && step->plugin &&
                      ((step->plugin->flags & FV_ON_DEVICE) || takes_model(step->plugin));
    step->device = able ? fv_device_resolve(scope->report, choice) : FV_CPU;
    if (!able && own && g_str_has_prefix(own->text, "cuda"))
        fv_report_warning(scope->report, own->place, "'%s' runs only on the CPU; remove 'device'",
                          step->name);
}

/* A step is `plugin`, or `plugin: {properties}`. Gives the plugin's name, or NULL. */
static const fv_value *split_step(fv_scope *scope, const fv_value *item, const fv_value **settings)
{
    *settings = NULL;
    if (item->kind == FV_VALUE_TEXT)
        return item;
    if (item->kind == FV_VALUE_UNKNOWN)
        return NULL;
    if (item->kind != FV_VALUE_MAP || item->count == 0) {
        fv_report_error(scope->report, item->place,
                        "this is not a step; write '- plugin' or '- plugin: {property: value}'");
        return NULL;
    }
    const fv_value *name = item->keys[0];
    /* A param with no value is no mistake yet, since a setting or an edit may take its place. */
    fv_scope lenient = *scope;
    lenient.allow_unset = true;
    *settings = fv_scope_open(&lenient, item->items[0]);
    if (item->count > 1) {
        fv_report_error(scope->report, item->keys[1]->place,
                        "'%s' stands beside '%s'; indent it further if it is a property, or start "
                        "it with '- ' if it is a step",
                        item->keys[1]->text, name->text);
        *settings = fv_value_new(scope->report->arena, FV_VALUE_UNKNOWN, item, 0);
    }
    return name;
}

/* A param with no value yet. It may be meant for a whole map, where one value would not do. */
static bool stands_for_main(const fv_plugin *plugin, const fv_value *settings)
{
    bool stands = settings->kind == FV_VALUE_UNKNOWN && settings->param;
    for (size_t i = 0; i < plugin->properties.count; i++) {
        const fv_property *property = &plugin->properties.items[i];
        stands &= !property->required || strcmp(property->name, plugin->main_property) == 0;
    }
    return stands;
}

static const fv_value *spell_out(fv_arena *arena, const fv_plugin *plugin, const fv_value *settings)
{
    if (!plugin || !plugin->main_property || fv_value_is_blank(settings) ||
        (settings->kind != FV_VALUE_TEXT && settings->kind != FV_VALUE_LIST &&
         !stands_for_main(plugin, settings)))
        return settings;
    fv_value *map = fv_value_new(arena, FV_VALUE_MAP, settings, 1);
    map->keys[0] = fv_value_new_text(arena, settings, plugin->main_property);
    map->items[0] = settings;
    return map;
}

/* False if the step's properties can't be told, because of an error that is now reported. */
static bool are_properties(fv_report *report, const fv_step *step, const fv_value *settings)
{
    if (fv_value_is_blank(settings))
        return true;
    const fv_property_list *table = &step->plugin->properties;
    g_autofree char *what = g_strdup_printf("what follows '%s'", step->plugin->name);
    g_autofree char *example = g_strdup_printf("a map, as in '%s: {%s: ...}'", step->plugin->name,
                                               table->count ? table->items[0].name : "name");
    return fv_value_expect(report, settings, FV_VALUE_MAP, what, example);
}

int fv_step_note_name(fv_scope *scope, const fv_value *item, GPtrArray *names)
{
    const fv_value *settings;
    const fv_value *plugin = split_step(scope, fv_scope_open(scope, item), &settings);
    const fv_value *given = fv_scope_text(scope, settings, "name");
    const char *name = given ? given->text : plugin ? plugin->text : "?";
    g_ptr_array_add(names, (char *)name);
    int number = 0;
    for (guint i = 0; i < names->len; i++)
        number += strcmp(names->pdata[i], name) == 0;
    return number;
}

static fv_step *read_step(fv_scope *scope, const fv_registry *registry, const fv_value *item,
                          GPtrArray *names)
{
    fv_step *step = FV_ARENA_NEW(scope->report->arena, fv_step, 1);
    const fv_value *settings;
    const fv_value *opened = fv_scope_open(scope, item);
    const fv_value *plugin = split_step(scope, opened, &settings);
    const fv_value *name = fv_scope_text(scope, settings, "name");
    const fv_plugin *known = plugin ? fv_registry_find(registry, plugin->text) : NULL;
    const int number = fv_step_note_name(scope, item, names);
    step->position = names->len - 1;
    step->name = names->pdata[step->position];
    const bool unknown = settings && settings->kind == FV_VALUE_UNKNOWN;
    if (unknown && known && known->main_property && stands_for_main(known, settings))
        settings = opened->items[0]->kind == FV_VALUE_TEXT ? opened->items[0] : settings;
    else if (unknown)
        fv_scope_open(scope, opened->items[0]);
    settings = spell_out(scope->report->arena, known, settings);
    if (known && (fv_value_is_blank(settings) || settings->kind == FV_VALUE_MAP)) {
        settings = fv_overrides_apply(scope->overrides, known, step->name, number, settings);
        settings = fv_overrides_edit(scope->overrides, scope->stream, step->position, settings);
        settings = fv_patch_step(scope, registry, step, known, settings);
    }
    step->place = plugin ? plugin->place : item->place;
    step->enabled = fv_scope_enabled(scope, settings);
    step->from = fv_scope_expand(scope, fv_value_get(settings, "from"));
    step->stream = scope->stream;
    step->named = name != NULL;
    step->plugin = plugin ? find_plugin(scope->report, registry, plugin, step->enabled) : NULL;
    if (step->plugin && are_properties(scope->report, step, settings))
        read_properties(scope, registry, step, settings);
    return step;
}

/* Steps with no name go by their plugin's, numbered where that would be ambiguous. */
static void make_names_unique(fv_report *report, const GPtrArray *steps)
{
    g_autofree int *numbers = g_new0(int, steps->len);
    for (guint i = 0; i < steps->len; i++) {
        const fv_step *step = steps->pdata[i];
        int earlier = 0, namesakes = 0;
        for (guint j = 0; j < steps->len; j++) {
            const fv_step *other = steps->pdata[j];
            if (j == i || strcmp(other->name, step->name) != 0)
                continue;
            namesakes++;
            earlier += j < i;
            if (j < i && step->named && other->named)
                fv_report_error(report, fv_step_place(step, "name"),
                                "the step on line %d is also named '%s'; rename one",
                                other->place.line, step->name);
        }
        numbers[i] = namesakes && !step->named ? earlier + 1 : 0;
    }
    for (guint i = 0; i < steps->len; i++) {
        fv_step *step = steps->pdata[i];
        if (numbers[i])
            step->name =
                fv_arena_take(report->arena, g_strdup_printf("%s#%d", step->name, numbers[i]));
    }
}

GPtrArray *fv_steps_read(fv_scope *scope, const fv_registry *registry, const fv_value *list,
                         struct fv_device_choice device)
{
    GPtrArray *steps = g_ptr_array_new();
    if (list->count > MAX_STEPS) {
        fv_report_error(scope->report, list->items[MAX_STEPS]->place,
                        "a stream has at most %d steps; split it", MAX_STEPS);
        return steps;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < list->count; i++) {
        g_ptr_array_add(steps, read_step(scope, registry, list->items[i], names));
        choose_device(scope, steps->pdata[i], device);
    }
    make_names_unique(scope->report, steps);
    fv_guess_bare_models(scope->report, registry, steps);
    return steps;
}
