#include "measure/steps.h"

#include <string.h>

static void free_step(void *data)
{
    g_free(((struct step *)data)->description);
    g_free(data);
}

/* The API tells a step's settings only as the label of its node in the graph. */
static char *next_label(char *const **lines, const struct step *step)
{
    g_autofree char *start = g_strdup_printf("    s%zu_%zu [label=\"", step->stream, step->index);
    while (**lines && !g_str_has_prefix(**lines, start))
        (*lines)++;
    const char *quoted = **lines ? **lines + strlen(start) : "\"];";
    g_autofree char *escaped = g_strndup(quoted, strlen(quoted) - strlen("\"];"));
    g_autofree char *plain = g_strcompress(escaped);
    GString *label = g_string_new(plain);
    g_string_replace(label, "&amp;", "&", 0);
    return g_string_free(label, FALSE);
}

GPtrArray *steps_of(const fv_pipeline *pipeline)
{
    char *dot = fv_pipeline_to_dot(pipeline);
    g_auto(GStrv) lines = g_strsplit(dot, "\n", -1);
    fv_free(dot);
    char *const *line = lines;
    GPtrArray *steps = g_ptr_array_new_with_free_func(free_step);
    for (size_t stream = 0; stream < fv_pipeline_stream_count(pipeline); stream++) {
        struct step step = {.stream = stream};
        for (; (step.plugin = fv_pipeline_step(pipeline, stream, step.index, &step.name));
             step.index++) {
            step.description = next_label(&line, &step);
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

char *step_setting(const struct step *step, const char *key)
{
    g_autofree char *start = g_strdup_printf("\n%s: ", key);
    const char *value = strstr(step->description, start);
    value = value ? value + strlen(start) : "";
    const size_t length = strcspn(value, "\n");
    return length && !g_str_has_prefix(value, "[]\n") ? g_strndup(value, length) : NULL;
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

bool step_is_on_gpu(const struct step *step)
{
    return !g_str_has_suffix(step->description, "\non cpu");
}

const char *step_address(const struct step *step)
{
    return strchr(step->name, '#') ? step->plugin->name : step->name;
}
