#include "edits.h"

#include <string.h>

bool edits_are_sound(const json_t *edits)
{
    json_t *edit, *values;
    for (size_t i = 0; (edit = json_array_get(edits, i)); i++) {
        const char *step, *plugin, *name = NULL;
        int removed = false;
        if (json_unpack(edit, "{ss ss so s?s s?b !}", "step", &step, "plugin", &plugin, "values",
                        &values, "name", &name, "removed", &removed) != 0 ||
            !json_is_object(values) || (*step == '+' && (!name || removed)))
            return false;
    }
    return json_is_array(edits);
}

bool edit_adds(const json_t *edit)
{
    return *json_get_text(edit, "step") == '+';
}

bool edit_removes(const json_t *edit)
{
    return json_is_true(json_object_get(edit, "removed"));
}

const char *edit_name(const json_t *edit)
{
    const char *name = json_get_text(edit, "name");
    return name ? name : json_get_text(edit, "step");
}

json_t *edits_find(const json_t *edits, const struct step *step)
{
    json_t *edit;
    for (size_t i = 0; step && (edit = json_array_get(edits, i)); i++) {
        if (strcmp(json_get_text(edit, "step"), step->name) == 0 && !edit_adds(edit) &&
            step_is(step, json_get_text(edit, "plugin")))
            return edit;
    }
    return NULL;
}

static json_t *append(json_t *edits, const char *step, const char *plugin)
{
    json_t *edit = json_pack("{ss ss s{}}", "step", step, "plugin", plugin, "values");
    json_array_append_new(edits, edit);
    return edit;
}

/* Of the step that is now called so; a new one if it has had none. NULL if there is no such step.
 */
static json_t *open_edit(json_t *edits, const step_list *file, const char *name)
{
    json_t *edit;
    for (size_t i = 0; (edit = json_array_get(edits, i)); i++) {
        const struct step *step = step_list_find(file, json_get_text(edit, "step"));
        if (strcmp(edit_name(edit), name) == 0 && !edit_removes(edit) &&
            (edit_adds(edit) || edits_find(edits, step) == edit))
            return edit;
    }
    const struct step *step = step_list_find(file, name);
    return step && !edits_find(edits, step) ? append(edits, name, step->info.plugin->name) : NULL;
}

static void set_values(json_t *edit, json_t *values)
{
    json_t *own = json_object_get(edit, "values"), *value;
    const char *key;
    json_object_foreach(values, key, value)
    {
        if (json_is_null(value))
            json_object_del(own, key);
        else
            json_object_set(own, key, value);
    }
}

static json_t *zone_named(const json_t *edit, const char *name)
{
    json_t *zone = json_object_get(json_object_get(edit, "values"), "zone");
    return g_strcmp0(json_string_value(zone), name) == 0 ? zone : NULL;
}

static void rename_step(json_t *edits, json_t *edit, const char *name)
{
    json_t *other;
    for (size_t i = 0; (other = json_array_get(edits, i)); i++)
        json_string_set(zone_named(other, edit_name(edit)), name);
    if (strcmp(name, json_get_text(edit, "step")) == 0 && !edit_adds(edit))
        json_object_del(edit, "name");
    else
        json_object_set_new(edit, "name", json_string(name));
}

static void remove_step(json_t *edits, json_t *edit, const char *name)
{
    const bool added = edit_adds(edit);
    json_object_del(edit, "name");
    json_object_update_new(edit, json_pack("{s{} sb}", "values", "removed", true));
    for (size_t i = json_array_size(edits); i-- > 0;) {
        const json_t *other = json_array_get(edits, i);
        if (other == edit ? added : edit_adds(other) && zone_named(other, name))
            json_array_remove(edits, i);
    }
}

/* One that takes the name of a step that was removed is that step again, and gets its count. */
static json_t *add_step(json_t *edits, const step_list *file, const char *plugin, const char *name)
{
    const struct step *namesake = step_list_find(file, name);
    json_t *edit = edits_find(edits, namesake);
    if (edit_removes(edit) && step_is(namesake, plugin)) {
        json_object_del(edit, "removed");
        return edit;
    }
    /* Never an earlier one's, whose totals it would inherit. */
    g_autofree char *id = g_strdup_printf("+%08x%08x", g_random_int(), g_random_int());
    edit = append(edits, id, plugin);
    json_object_set_new(edit, "name", json_string(name));
    return edit;
}

void edits_drop_empty(json_t *edits)
{
    for (size_t i = json_array_size(edits); i-- > 0;) {
        const json_t *edit = json_array_get(edits, i);
        if (!edit_removes(edit) && !json_object_get(edit, "name") &&
            json_object_size(json_object_get(edit, "values")) == 0)
            json_array_remove(edits, i);
    }
}

void edits_merge(json_t *edits, const json_t *others)
{
    json_t *other, *edit;
    for (size_t i = 0; (other = json_array_get(others, i)); i++) {
        size_t at = 0;
        while ((edit = json_array_get(edits, at)) &&
               !json_equal(json_object_get(edit, "step"), json_object_get(other, "step")) &&
               strcmp(edit_name(edit), edit_name(other)) != 0)
            at++;
        if (!edit)
            json_array_append(edits, other);
    }
}

/* Whether all the points, however they are nested, are fractions or pixels of the frame. */
static bool are_in_frame(json_t *value, fv_point size)
{
    const json_t *x = json_array_get(value, 0), *y = json_array_get(value, 1);
    if (json_is_string(x) || json_is_string(y))
        return false;
    if (json_is_number(x) && json_is_number(y))
        return json_number_value(x) >= -1 && json_number_value(x) <= MAX(size.x, 2) &&
               json_number_value(y) >= -1 && json_number_value(y) <= MAX(size.y, 2);
    bool inside = true;
    for (size_t i = 0; i < json_array_size(value); i++)
        inside &= are_in_frame(json_array_get(value, i), size);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        inside &= are_in_frame(json_object_iter_value(at), size);
    return inside;
}

/* Points outside the frame would fail every frame, and only once they were running. */
static fv_status check_points(const json_t *edit, const json_t *values, fv_point size)
{
    for (const char *const *key = FV_CHOICES("points", "areas"); *key; key++) {
        if (!are_in_frame(json_object_get(values, *key), size))
            return fv_fail(
                FV_INVALID,
                "step '%s': '%s' must be numbers within the frame; fractions from 0 to 1 "
                "fit any size",
                edit_name(edit), *key);
    }
    return FV_OK;
}

fv_status edits_change(json_t *edits, const step_list *file, json_t *change, fv_point frame_size)
{
    const char *added = NULL, *changed = NULL, *removed = NULL, *name = NULL;
    json_t *values = NULL;
    json_error_t error;
    if (json_unpack_ex(change, &error, JSON_STRICT, "{s?s s?s s?s s?s s?o}", "add", &added,
                       "change", &changed, "remove", &removed, "name", &name, "values",
                       &values) != 0)
        return fv_fail(FV_INVALID, "a change is wrong: %s", error.text);
    if (!!added + !!changed + !!removed != 1 || (values && !json_is_object(values)) ||
        (added && !name) || (removed && (name || values)))
        return fv_fail(FV_INVALID,
                       "a change is {\"add\": PLUGIN, \"name\": ..., \"values\": {...}}, "
                       "{\"change\": STEP, \"values\": {...}} or {\"remove\": STEP}");
    const char *step = changed ? changed : removed;
    json_t *edit = added ? add_step(edits, file, added, name) : open_edit(edits, file, step);
    if (!edit)
        return fv_fail(FV_INVALID, "the stream has no step '%s'; its config lists them", step);
    FV_TRY(check_points(edit, values, frame_size));
    set_values(edit, values);
    if (changed && name)
        rename_step(edits, edit, name);
    if (removed)
        remove_step(edits, edit, removed);
    edits_drop_empty(edits);
    return FV_OK;
}
