#include "step_list.h"

#include <fovea-private/edits.h>
#include <fovea/catalog.h>

#include <string.h>

#define RESULTS (FV_OBJECTS | FV_TRACKS | FV_EVENTS)

json_t *find_named(const json_t *list, const char *name)
{
    json_t *item;
    for (size_t i = 0; (item = json_array_get(list, i)); i++) {
        if (g_strcmp0(json_get_text(item, "name"), name) == 0)
            break;
    }
    return item;
}

const struct step *step_input(const step_list *self, const struct step *step, size_t index)
{
    const json_t *input = json_array_get(json_object_get(step->details, "from"), index);
    return input ? &self->items[json_integer_value(input)] : NULL;
}

bool step_is(const struct step *step, const char *plugin)
{
    return strcmp(step->info.plugin->name, plugin) == 0;
}

bool step_hides(const struct step *step)
{
    return step->info.flags & FV_REPLACES_SOURCE;
}

bool plugin_only_watches(const char *plugin)
{
    return g_strv_contains(FV_CHOICES("lines", "zones", "bays", "alert", "count"), plugin);
}

static bool has_when(const struct step *step)
{
    return json_is_true(json_object_get(step->details, "when"));
}

static bool has_conditions(const struct step *step)
{
    const json_t *properties = json_object_get(step->details, "properties"), *property;
    bool has = has_when(step);
    for (size_t i = 0; (property = json_array_get(properties, i)); i++)
        has |= json_is_object(json_object_get(property, "value"));
    return has && !plugin_only_watches(step->info.plugin->name);
}

/* A fixed mask needs nothing of the steps before it. */
static void find_hiders(step_list *self)
{
    for (size_t i = self->count; i-- > 0;) {
        const struct step *step = &self->items[i], *hider = step->hider, *input;
        if (step_hides(step) && ((step->info.plugin->needs & ~FV_IMAGE) || has_when(step)))
            hider = step;
        self->hiding_uses_events |= hider && has_conditions(step);
        for (size_t j = 0; hider && (input = step_input(self, step, j)); j++)
            self->items[input - self->items].hider = hider;
    }
}

step_list *step_list_new(const fv_pipeline *pipeline, size_t stream)
{
    step_list *self = g_new0(step_list, 1);
    self->pipeline = fv_pipeline_ref(pipeline);
    while (fv_pipeline_step(pipeline, stream, self->count, NULL))
        self->count++;
    self->items = g_new0(struct step, self->count);
    for (size_t i = 0; i < self->count; i++) {
        struct step *step = &self->items[i];
        fv_pipeline_step_info(pipeline, stream, i, &step->info);
        step->details = json_take(fv_pipeline_step_to_json(pipeline, stream, i));
        step->name = json_get_text(step->details, "name");
    }
    find_hiders(self);
    return self;
}

void step_list_free(step_list *self)
{
    for (size_t i = 0; i < self->count; i++)
        json_decref(self->items[i].details);
    g_free(self->items);
    fv_pipeline_unref(self->pipeline);
    g_free(self);
}

const struct step *step_list_find(const step_list *self, const char *name)
{
    for (size_t i = 0; i < self->count; i++) {
        if (g_strcmp0(self->items[i].name, name) == 0)
            return &self->items[i];
    }
    return NULL;
}

bool step_is_analysis(const struct step *step)
{
    const fv_plugin *plugin = step->info.plugin;
    return json_array_size(json_object_get(step->details, "from")) > 0 &&
           (((plugin->needs | plugin->makes) & RESULTS) || (plugin->needs & FV_UNDECODED)) &&
           !(plugin->makes & (FV_IMAGE | FV_PAYLOAD | FV_TENSORS)) &&
           !(step->info.flags & (FV_SINK | FV_REPLACES_SOURCE));
}

char *step_lock_after(const step_list *self, const struct step *step, const char *plugin)
{
    if (!step->hider || (plugin_only_watches(plugin) && !self->hiding_uses_events))
        return NULL;
    return g_strdup_printf(
        "it could weaken what '%s' hides; only the pipeline file can change that",
        step->hider->name);
}

char *step_lock(const step_list *self, const struct step *step)
{
    if (step_hides(step))
        return g_strdup("it protects privacy; only the pipeline file can change it");
    if (!step_is_analysis(step))
        return g_strdup("only the pipeline file can change a source, a model or an output");
    return step_lock_after(self, step, step->info.plugin->name);
}

static bool has_key(const json_t *keys, const char *key)
{
    const json_t *listed;
    for (size_t i = 0; (listed = json_array_get(keys, i)); i++) {
        if (strcmp(json_string_value(listed), key) == 0)
            return true;
    }
    return false;
}

bool step_is_given(const struct step *step, const char *key)
{
    return has_key(json_object_get(step->details, "given"), key);
}

bool step_is_fixed(const struct step *step, const char *key)
{
    return has_key(json_object_get(step->details, "fixed"), key);
}

bool step_is_removable(const step_list *self, const struct step *step)
{
    g_autofree char *lock = step_lock(self, step);
    return !lock && g_strv_contains(ADDABLE_PLUGINS, step->info.plugin->name) &&
           json_array_size(json_object_get(step->details, "fixed")) == 0;
}

const json_t *step_value(const struct step *step, const char *property)
{
    return json_object_get(find_named(json_object_get(step->details, "properties"), property),
                           "value");
}

/* Another plugin's text may be an address, or an option of some library. */
bool property_is_editable(const char *plugin, const json_t *property)
{
    return property && (g_strv_contains(ADDABLE_PLUGINS, plugin) ||
                        !g_strv_contains(FV_CHOICES("text", "texts", "step", "map"),
                                         json_get_text(property, "type")));
}

static void *read_catalog(void *unused G_GNUC_UNUSED)
{
    fv_catalog *catalog = fv_catalog_new();
    json_t *plugins = json_object();
    const fv_plugin *plugin;
    for (size_t i = 0; (plugin = fv_catalog_plugin(catalog, i)); i++) {
        if (g_strv_contains(ADDABLE_PLUGINS, plugin->name))
            json_object_set_new(plugins, plugin->name,
                                json_pack("{ss ss so}", "plugin", plugin->name, "help",
                                          plugin->help, "properties",
                                          json_take(fv_plugin_properties_to_json(plugin))));
    }
    fv_catalog_free(catalog);
    return plugins;
}

json_t *describe_addable(const char *plugin)
{
    static GOnce once = G_ONCE_INIT;
    return json_deep_copy(json_object_get(g_once(&once, read_catalog, NULL), plugin));
}
