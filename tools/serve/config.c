#include "config.h"

#include "patch.h"

#include <string.h>

/* Unless it is given a `min_score`, `track` takes that of the last step that keeps weak boxes. */
static void inherit_score(json_t *shown, const step_list *running, const struct step *step,
                          const struct step *own)
{
    const struct step *earlier = step;
    while (earlier && !json_is_true(step_value(earlier, "weak")))
        earlier = step_input(running, earlier, 0);
    if (earlier && !(own && step_is_given(own, "min_score")))
        json_object_set_new(shown, "default", json_deep_copy(step_value(earlier, "min_score")));
    if (earlier && !step_is_given(step, "min_score"))
        json_object_set_new(shown, "value", json_deep_copy(step_value(earlier, "min_score")));
}

/* `own` is the step as the file has it, or NULL. */
static json_t *describe_properties(const step_list *running, const struct step *step,
                                   const struct step *own)
{
    const json_t *all = json_object_get(step->details, "properties"), *property;
    json_t *list = json_array();
    for (size_t i = 0; (property = json_array_get(all, i)); i++) {
        if (!property_is_editable(step->info.plugin->name, property))
            continue;
        const char *name = json_get_text(property, "name");
        json_t *shown = json_deep_copy(property);
        if (own)
            json_object_set_new(shown, "default", json_deep_copy(step_value(own, name)));
        if (step_is(step, "track") && strcmp(name, "min_score") == 0)
            inherit_score(shown, running, step, own);
        if (step_is_fixed(step, name))
            json_object_set_new(shown, "locked", json_string("it is fixed by --set"));
        json_array_append_new(list, shown);
    }
    return list;
}

/* NULL for one that came with a line, or that has nothing to show. */
static json_t *describe_step(const step_list *file, const json_t *edits, const step_list *running,
                             const struct step *step)
{
    const struct step *own = NULL;
    bool added = false;
    for (size_t i = 0; i < file->count; i++) {
        const json_t *edit = edits_find(edits, &file->items[i]);
        if (strcmp(edit ? edit_name(edit) : file->items[i].name, step->name) == 0)
            own = &file->items[i];
    }
    const json_t *edit;
    for (size_t i = 0; (edit = json_array_get(edits, i)); i++)
        added |= edit_adds(edit) && strcmp(edit_name(edit), step->name) == 0;
    if (!(own || added) || !(step_is_analysis(step) || step_hides(step)))
        return NULL;
    g_autofree char *lock = own ? step_lock(file, own) : NULL;
    return json_pack("{ss ss sb sb ss* so}", "name", step->name, "plugin", step->info.plugin->name,
                     "added", added, "removable", !own || step_is_removable(file, own), "locked",
                     lock, "properties", describe_properties(running, step, own));
}

json_t *config_describe(const step_list *file, const json_t *edits, const step_list *running)
{
    json_t *steps = json_array(), *addable = json_array();
    for (size_t i = 0; i < running->count; i++)
        json_array_append_new(steps, describe_step(file, edits, running, &running->items[i]));
    for (const char *const *plugin = ADDABLE_PLUGINS; *plugin; plugin++) {
        g_autofree char *lock = patch_lock_on_adding(file, *plugin);
        json_t *described = describe_addable(*plugin);
        json_object_set_new(described, "locked", json_string(lock));
        json_array_append_new(addable, described);
    }
    g_autofree char *text = json_line(steps);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return json_pack("{ss# sb so so}", "revision", digest, 16, "edited", json_array_size(edits) > 0,
                     "steps", steps, "addable", addable);
}
