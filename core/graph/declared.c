#include "graph/declared.h"

#include "base/properties.h"

#include <fovea/notify.h>

enum {
    MAX_DECLARED = 10000, /* that reach one step */
};

static bool lists_labels(fv_texts labels)
{
    for (size_t i = 0; i < labels.count; i++) {
        if (g_str_equal(labels.items[i], "*"))
            return false;
    }
    return labels.count > 0;
}

/* Those that the nearest detector keeps; none if it keeps any, or if branches meet on the way. */
static fv_texts labels_reaching(const fv_step *step)
{
    while (step->input_count == 1) {
        step = step->inputs[0];
        const fv_plugin *plugin = step->plugin;
        if (!plugin || !step->sound)
            break;
        if (!(plugin->makes & FV_OBJECTS) || (plugin->needs & FV_OBJECTS))
            continue;
        for (size_t i = 0; i < plugin->properties.count; i++) {
            const fv_property *property = &plugin->properties.items[i];
            if (property->type == FV_TYPE_LABELS && g_str_equal(property->name, "labels"))
                return FV_FIELD(fv_texts, step->state, property);
        }
        break;
    }
    return (fv_texts){0};
}

static void free_event(void *data)
{
    fv_event *event = data;
    g_free((char *)event->type);
    g_free((char *)event->name);
    g_free((char *)event->label);
    g_free((char *)event->data);
    g_free(event);
}

static void declare(fv_step *step, const fv_event *given, const char *label)
{
    if (!step->declared)
        step->declared = g_ptr_array_new_with_free_func(free_event);
    const fv_event event = {.struct_size = sizeof event,
                            .type = g_strdup(given->type),
                            .step = step->name,
                            .name = g_strdup(given->name ? given->name : step->name),
                            .label = g_strdup(label),
                            .data = g_strdup(given->data)};
    g_ptr_array_add(step->declared, g_memdup2(&event, sizeof event));
}

void fv_step_declare(fv_step *step, const fv_event *event, const fv_texts *objects)
{
    const fv_texts labels = !objects                 ? (fv_texts){0}
                            : lists_labels(*objects) ? *objects
                                                     : labels_reaching(step);
    if (!lists_labels(labels))
        declare(step, event, objects ? "*" : NULL);
    for (size_t i = 0; lists_labels(labels) && i < labels.count; i++)
        declare(step, event, labels.items[i]);
}

static void add_new(GPtrArray *list, GHashTable *present, const GPtrArray *more)
{
    for (guint i = 0; more && i < more->len && list->len < MAX_DECLARED; i++) {
        if (more->pdata[i] && g_hash_table_add(present, more->pdata[i]))
            g_ptr_array_add(list, more->pdata[i]);
    }
}

void fv_step_gather_declared(fv_arena *arena, fv_step *step)
{
    GPtrArray *own = step->declared;
    if (!own && step->input_count < 2) {
        step->declared = step->input_count ? step->inputs[0]->declared : NULL;
        return;
    }
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
    step->declared = g_ptr_array_new();
    for (size_t i = 0; i < step->input_count; i++)
        add_new(step->declared, present, step->inputs[i]->declared);
    add_new(step->declared, present, own);
    g_ptr_array_add(step->declared, NULL);
    fv_arena_defer(arena, (GDestroyNotify)g_ptr_array_unref, step->declared);
    if (own)
        fv_arena_defer(arena, (GDestroyNotify)g_ptr_array_unref, own);
}

const fv_event *const *fv_step_declared(const fv_step *step)
{
    static const fv_event *const none[] = {NULL};
    return step->declared ? (const fv_event *const *)step->declared->pdata : none;
}

const fv_event *const *fv_pipeline_declared_events(const fv_pipeline *pipeline, size_t stream,
                                                   size_t step)
{
    const fv_graph *graph = fv_item_at(pipeline->graphs, stream);
    return graph && step < graph->step_count ? fv_step_declared(graph->steps[step]) : NULL;
}
