#include "measure/steps.h"

#include <string.h>

static void free_step(void *data)
{
    json_decref(((struct step *)data)->settings);
    g_free(data);
}

GPtrArray *steps_of(const fv_pipeline *pipeline)
{
    GPtrArray *steps = g_ptr_array_new_with_free_func(free_step);
    for (size_t stream = 0; stream < fv_pipeline_stream_count(pipeline); stream++) {
        char *text = fv_pipeline_stream_to_json(pipeline, stream);
        g_autoptr(json_t) described = json_loads(text, 0, NULL);
        fv_free(text);
        fv_step_info info;
        for (size_t i = 0; fv_pipeline_step_info(pipeline, stream, i, &info); i++) {
            const json_t *own = json_array_get(json_object_get(described, "steps"), i);
            const struct step step = {.plugin = info.plugin,
                                      .name = info.name,
                                      .stream = fv_pipeline_stream_name(pipeline, stream),
                                      .index = i,
                                      .position = info.position,
                                      .flags = info.flags,
                                      .input_property = info.input_property,
                                      .settings = json_incref(json_object_get(own, "properties"))};
            g_ptr_array_add(steps, g_memdup2(&step, sizeof step));
        }
    }
    return steps;
}

const fv_property *step_property(const struct step *step, const char *name)
{
    const fv_property_list *table = &step->plugin->properties;
    for (size_t i = 0; i < table->count; i++) {
        if (strcmp(table->items[i].name, name) == 0)
            return &table->items[i];
    }
    return NULL;
}

const char *step_setting(const struct step *step, const char *key)
{
    const char *value = json_string_value(json_object_get(step->settings, key));
    return g_strcmp0(value, "[]") == 0 ? NULL : value;
}

double step_number(const struct step *step, const char *key, double otherwise)
{
    const char *given = step_setting(step, key);
    return given ? g_ascii_strtod(given, NULL) : otherwise;
}

bool step_runs_model(const struct step *step)
{
    const fv_property_list *table = &step->plugin->properties;
    for (size_t i = 0; i < table->count; i++) {
        if (table->items[i].type == FV_TYPE_MODEL)
            return true;
    }
    return false;
}
