#include "patch.h"

#include <string.h>

#define NAME_PATTERN "^[\\p{L}\\p{N}]([\\p{L}\\p{M}\\p{N} _-]{0,62}[\\p{L}\\p{M}\\p{N}_-])?\\z"

/* Enough for a direction, a schedule, a time zone or a condition, and no path that leads far. */
#define TEXT_PATTERN "^(?!/)(?!.*\\.\\.)[\\p{L}\\p{M}\\p{N} _.,:/+<>=!*-]{0,64}\\z"

struct plan {
    const step_list *file;
    const json_t *edits;
    bool *removed; /* for each of the file's steps; or NULL */
    patch *patch;
};

static bool is_removed(const struct plan *plan, const struct step *step)
{
    return plan->removed && plan->removed[step - plan->file->items];
}

static const struct step *last_maker(const step_list *file, uint32_t product)
{
    for (size_t i = file->count; i-- > 0;) {
        if (file->items[i].info.plugin->makes & product)
            return &file->items[i];
    }
    return NULL;
}

/* NULL where the stream ends, branches or joins. */
static const struct step *next_in_line(const step_list *file, const struct step *step)
{
    const struct step *next = NULL, *input;
    for (size_t i = 0; i < file->count; i++) {
        /* The history's step is not in the file, and is put in afterwards. */
        const bool written = file->items[i].info.position != SIZE_MAX;
        for (size_t j = 0; written && (input = step_input(file, &file->items[i], j)); j++) {
            if (input == step && (next || step_input(file, &file->items[i], 1)))
                return NULL;
            next = input == step ? &file->items[i] : next;
        }
    }
    return next;
}

/* After those that refine the objects, and before those that read events. */
static const struct step *skip_analysis(const struct plan *plan, const struct step *step,
                                        bool past_alerts)
{
    const struct step *last = step;
    while ((step = next_in_line(plan->file, step)) && step_is_analysis(step) &&
           !(step->info.plugin->needs & FV_EVENTS) && (past_alerts || !step_is(step, "alert")))
        last = is_removed(plan, step) ? last : step;
    return last;
}

/* The step that a new one of `plugin` follows; NULL if no step makes objects. */
static const struct step *find_place(const struct plan *plan, const char *plugin)
{
    const struct step *step = last_maker(plan->file, FV_TRACKS);
    if (step && strcmp(plugin, "ignore") == 0) {
        do
            step = step_input(plan->file, step, 0);
        while (step && is_removed(plan, step));
        return step;
    }
    if (step)
        return skip_analysis(plan, step, g_strv_contains(FV_CHOICES("alert", "count"), plugin));
    /* A new tracker would change what `blur` is given. */
    step = last_maker(plan->file, FV_OBJECTS);
    while (step && step->hider)
        step = step->hider;
    return step ? skip_analysis(plan, step, true) : NULL;
}

static char *lock_on_adding(const struct plan *plan, const struct step *place, const char *plugin)
{
    if (!place)
        return g_strdup("this pipeline finds no objects; it needs a detector and 'boxes'");
    const struct step *tracker = last_maker(plan->file, FV_TRACKS);
    if (strcmp(plugin, "ignore") == 0)
        return tracker && step_input(plan->file, tracker, 1)
                   ? g_strdup_printf("'%s' joins branches; add it in the file", tracker->name)
                   : step_lock_after(plan->file, place, plugin);
    if (tracker && json_is_false(step_value(tracker, "events")) && step_is_fixed(tracker, "events"))
        return g_strdup_printf("it needs the events of '%s', which --set turns off", tracker->name);
    return step_lock_after(plan->file, place, plugin);
}

char *patch_lock_on_adding(const step_list *file, const char *plugin)
{
    const struct plan plan = {.file = file};
    return lock_on_adding(&plan, find_place(&plan, plugin), plugin);
}

static bool is_plain(json_t *value)
{
    bool plain = !json_is_string(value) ||
                 g_regex_match_simple(TEXT_PATTERN, json_string_value(value), 0, 0);
    for (size_t i = 0; i < json_array_size(value); i++)
        plain &= is_plain(json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        plain &= g_regex_match_simple(TEXT_PATTERN, json_object_iter_key(at), 0, 0) &&
                 is_plain(json_object_iter_value(at));
    return plain;
}

static fv_status judge_values(const json_t *edit, const json_t *described)
{
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(edit, "values"), key, value)
    {
        const json_t *property = find_named(json_object_get(described, "properties"), key);
        if (!property_is_editable(json_get_text(edit, "plugin"), property))
            return fv_fail(FV_INVALID,
                           "step '%s' has no '%s' that a request may change; the stream's config "
                           "lists those that it has",
                           edit_name(edit), key);
        if (!g_strv_contains(FV_CHOICES("labels", "step"), json_get_text(property, "type")) &&
            !is_plain(value))
            return fv_fail(FV_INVALID,
                           "step '%s': '%s' must be %s, and any text in it up to 64 letters, "
                           "digits, spaces and plain signs",
                           edit_name(edit), key, json_get_text(property, "takes"));
    }
    return FV_OK;
}

/* `when` takes the names of steps and of events alike. */
static bool is_reserved(const step_list *file, const char *name)
{
    bool reserved = g_strv_contains(ADDABLE_PLUGINS, name) ||
                    g_strv_contains(FV_CHOICES("track", "count", "history", "online", "offline",
                                               "cross", "enter", "leave", "dwell", "occupancy"),
                                    name);
    for (size_t i = 0; i < file->count; i++) {
        const fv_plugin *plugin = file->items[i].info.plugin;
        reserved |= strcmp(plugin->name, name) == 0 ||
                    (plugin->events && g_strv_contains(plugin->events, name));
    }
    return reserved;
}

static fv_status judge_name(const struct plan *plan, const char *name)
{
    if (!g_regex_match_simple(NAME_PATTERN, name, 0, 0))
        return fv_fail(FV_INVALID,
                       "'%s' cannot name a step; use 1 to 64 letters, digits, spaces, '-' and '_', "
                       "starting with a letter or a digit",
                       name);
    if (is_reserved(plan->file, name))
        return fv_fail(FV_INVALID, "'%s' is a kind of step or event; choose another name", name);
    const struct step *namesake = step_list_find(plan->file, name);
    const json_t *its_edit = edits_find(plan->edits, namesake);
    bool taken = namesake && !json_object_get(its_edit, "name");
    for (guint i = 0; i < plan->patch->steps->len; i++) {
        const fv_step_patch *other = &g_array_index(plan->patch->steps, fv_step_patch, i);
        taken |= strcmp(other->new_name ? other->new_name : other->name, name) == 0;
    }
    return taken ? fv_fail(FV_INVALID, "another step is named '%s'; choose another name", name)
                 : FV_OK;
}

static void append(const struct plan *plan, fv_step_patch step, const json_t *values)
{
    g_autofree char *text = json_object_size(values) ? json_line(values) : NULL;
    step.values = text ? g_string_chunk_insert(plan->patch->texts, text) : NULL;
    g_array_append_val(plan->patch->steps, step);
}

static const json_t *edited_value(const struct plan *plan, const struct step *step, const char *key)
{
    const json_t *value =
        json_object_get(json_object_get(edits_find(plan->edits, step), "values"), key);
    return value ? value : step_value(step, key);
}

/* Whether it counts or watches a step that is removed. */
static bool is_orphan(const struct plan *plan, const struct step *step)
{
    const char *key = step_is(step, "count") ? "of" : "zone";
    const json_t *name = step_value(step, key);
    const struct step *parent = step_list_find(plan->file, json_string_value(name));
    return plugin_only_watches(step->info.plugin->name) && parent && is_removed(plan, parent) &&
           name == edited_value(plan, step, key);
}

static bool adds_watcher(const json_t *edits)
{
    const json_t *edit;
    for (size_t i = 0; (edit = json_array_get(edits, i)); i++) {
        if (edit_adds(edit) && plugin_only_watches(json_get_text(edit, "plugin")))
            return true;
    }
    return false;
}

static fv_status judge_own(const struct plan *plan, const struct step *step, const json_t *edit)
{
    g_autofree char *lock = step_lock(plan->file, step);
    const char *name = json_get_text(edit, "name");
    if (lock)
        return fv_fail(FV_INVALID, "step '%s' cannot be changed: %s", step->name, lock);
    if ((name || edit_removes(edit)) && !step_is_removable(plan->file, step))
        return fv_fail(FV_INVALID, "step '%s' cannot be renamed or removed: %s", step->name,
                       g_strv_contains(ADDABLE_PLUGINS, step->info.plugin->name)
                           ? "it is fixed by --set"
                           : "only lines, zones, bays, alerts and ignored areas can");
    if (name)
        FV_TRY(judge_name(plan, name));
    return judge_values(edit, step->details);
}

static fv_status patch_own(const struct plan *plan, const struct step *step)
{
    const json_t *edit = edits_find(plan->edits, step);
    if (edit)
        FV_TRY(judge_own(plan, step, edit));
    json_auto_t *values = edit ? json_copy(json_object_get(edit, "values")) : json_object();
    if (step == last_maker(plan->file, FV_TRACKS) && adds_watcher(plan->edits) &&
        json_is_false(edited_value(plan, step, "events")))
        json_object_set_new(values, "events", json_true());
    const bool removed = edit_removes(edit) || is_orphan(plan, step);
    plan->removed[step - plan->file->items] = removed;
    if (edit || removed || json_object_size(values))
        append(plan,
               (fv_step_patch){step->name, step->info.plugin->name, step->info.position,
                               .removed = removed, .new_name = json_get_text(edit, "name")},
               values);
    return FV_OK;
}

/* The file's step that has this name now, or NULL. */
static const struct step *find_current(const struct plan *plan, const char *name)
{
    for (size_t i = 0; name && i < plan->file->count; i++) {
        const struct step *step = &plan->file->items[i];
        const json_t *edit = edits_find(plan->edits, step);
        if (!is_removed(plan, step) && strcmp(edit ? edit_name(edit) : step->name, name) == 0)
            return step;
    }
    return NULL;
}

static fv_status patch_added(const struct plan *plan, const json_t *edit)
{
    const char *plugin = json_get_text(edit, "plugin"), *name = edit_name(edit);
    const json_t *values = json_object_get(edit, "values");
    const struct step *place = find_place(plan, plugin);
    const struct step *zone = find_current(plan, json_get_text(values, "zone"));
    place = place && zone && zone > place ? zone : place;
    g_autofree char *lock = lock_on_adding(plan, place, plugin);
    if (lock || !place)
        return fv_fail(FV_INVALID, "step '%s' cannot be added: %s", name, lock);
    FV_TRY(judge_name(plan, name));
    json_auto_t *described = describe_addable(plugin);
    FV_TRY(judge_values(edit, described));
    append(plan,
           (fv_step_patch){json_get_text(edit, "step"), plugin, place->info.position,
                           .is_new = true, .new_name = name},
           values);
    return FV_OK;
}

static void add_tracker(const struct plan *plan)
{
    const struct step *place = find_place(plan, "track");
    if (place && adds_watcher(plan->edits) && !last_maker(plan->file, FV_TRACKS))
        append(plan, (fv_step_patch){"track", "track", place->info.position, .is_new = true}, NULL);
}

/* The file's first `count`, unless one of them would cover a new line as it is. */
static const struct step *count_to_copy(const struct plan *plan, const struct step *place)
{
    const struct step *first = NULL;
    for (size_t i = plan->file->count; i-- > 0;) {
        const struct step *step = &plan->file->items[i];
        if (!step_is(step, "count"))
            continue;
        if (step > place && !step_value(step, "of"))
            return NULL;
        first = step;
    }
    return first;
}

static void add_count(const struct plan *plan, const json_t *edit)
{
    const struct step *place = find_place(plan, "count"), *model = count_to_copy(plan, place);
    if (!model || !g_strv_contains(FV_CHOICES("lines", "zones"), json_get_text(edit, "plugin")))
        return;
    g_autofree char *name = g_strconcat(edit_name(edit), " (count)", NULL);
    json_auto_t *values =
        json_pack("{ss sO}", "of", edit_name(edit), "period", edited_value(plan, model, "period"));
    append(plan,
           (fv_step_patch){g_string_chunk_insert(plan->patch->texts, name), "count",
                           place->info.position, .is_new = true, .yields = true},
           values);
}

static fv_status check_plugins(const json_t *edits)
{
    const json_t *edit;
    for (size_t i = 0; (edit = json_array_get(edits, i)); i++) {
        json_auto_t *described = describe_addable(json_get_text(edit, "plugin"));
        if (edit_adds(edit) && !described)
            return fv_fail(FV_INVALID,
                           "a request cannot add '%s'; it can add lines, zones, bays, alert and "
                           "ignore",
                           json_get_text(edit, "plugin"));
    }
    return FV_OK;
}

fv_status patch_plan(const step_list *file, const json_t *edits, patch **result)
{
    patch *self = *result = g_new(patch, 1);
    *self = (patch){g_array_new(FALSE, FALSE, sizeof(fv_step_patch)), g_string_chunk_new(1024)};
    g_autofree bool *removed = g_new0(bool, file->count);
    const struct plan plan = {file, edits, removed, self};
    FV_TRY(check_plugins(edits));
    for (size_t i = 0; i < file->count; i++)
        FV_TRY(patch_own(&plan, &file->items[i]));
    const json_t *edit;
    for (const char *const *plugin = ADDABLE_PLUGINS; *plugin; plugin++) {
        for (size_t i = 0; (edit = json_array_get(edits, i)); i++) {
            if (edit_adds(edit) && strcmp(json_get_text(edit, "plugin"), *plugin) == 0)
                FV_TRY(patch_added(&plan, edit));
        }
        if (strcmp(*plugin, "ignore") == 0)
            add_tracker(&plan);
    }
    for (size_t i = 0; (edit = json_array_get(edits, i)); i++) {
        if (edit_adds(edit))
            add_count(&plan, edit);
    }
    return FV_OK;
}

static bool has_zone(const struct plan *plan, const char *name)
{
    const json_t *edit;
    for (size_t i = 0; (edit = json_array_get(plan->edits, i)); i++) {
        if (edit_adds(edit) && strcmp(edit_name(edit), name) == 0)
            return true;
    }
    return find_current(plan, name);
}

static char *why_ruled_out(const struct plan *plan, const json_t *edit, const struct step *step)
{
    const char *plugin = json_get_text(edit, "plugin");
    const char *zone = json_get_text(json_object_get(edit, "values"), "zone");
    if (zone && !has_zone(plan, zone))
        return g_strdup_printf("there is no longer a zone '%s'", zone);
    if (edit_adds(edit))
        return g_strv_contains(ADDABLE_PLUGINS, plugin) ? patch_lock_on_adding(plan->file, plugin)
                                                        : NULL;
    if (edits_find(plan->edits, step) != edit)
        return g_strdup("the file no longer has it");
    char *lock = step_lock(plan->file, step);
    const bool renames_or_removes = edit_removes(edit) || json_object_get(edit, "name");
    return !lock && renames_or_removes && !step_is_removable(plan->file, step)
               ? g_strdup("it is fixed by --set")
               : lock;
}

static void set_fixed_aside(json_t *edit, const struct step *step, json_t *aside, json_t *reasons)
{
    json_auto_t *fixed = json_object();
    json_t *values = json_object_get(edit, "values"), *value;
    const char *key;
    void *next;
    json_object_foreach_safe(values, next, key, value)
    {
        if (!step_is_fixed(step, key))
            continue;
        json_array_append_new(
            reasons, json_sprintf("step '%s': '%s' is fixed by --set", edit_name(edit), key));
        json_object_set(fixed, key, value);
        json_object_del(values, key);
    }
    if (json_object_size(fixed))
        json_array_append_new(aside, json_pack("{ss ss sO}", "step", step->name, "plugin",
                                               step->info.plugin->name, "values", fixed));
}

void patch_set_aside(const step_list *file, json_t *edits, json_t *aside, json_t *reasons)
{
    const struct plan plan = {.file = file, .edits = edits};
    json_t *edit;
    for (size_t i = 0; (edit = json_array_get(edits, i));) {
        const struct step *step = step_list_find(file, json_get_text(edit, "step"));
        g_autofree char *reason = why_ruled_out(&plan, edit, step);
        if (!reason) {
            if (step && !edit_adds(edit))
                set_fixed_aside(edit, step, aside, reasons);
            i++;
            continue;
        }
        json_array_append_new(reasons, json_sprintf("step '%s': %s", edit_name(edit), reason));
        json_array_append(aside, edit);
        json_array_remove(edits, i);
        /* An earlier one may have needed it. */
        i = 0;
    }
    edits_drop_empty(edits);
}

void patch_free(patch *self)
{
    g_array_unref(self->steps);
    g_string_chunk_free(self->texts);
    g_free(self);
}
