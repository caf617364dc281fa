/* The native steps of one stream. */
#include "mxvision/translation.h"

#include <string.h>

void mx_add_input(struct mx_translation *self, struct mx_step *step, struct mx_step *input)
{
    struct mx_step **inputs = FV_ARENA_NEW(self->arena, struct mx_step *, step->input_count + 1);
    for (size_t i = 0; i < step->input_count; i++) {
        if (step->inputs[i] == input)
            return;
        inputs[i] = step->inputs[i];
    }
    inputs[step->input_count++] = input;
    step->inputs = inputs;
}

struct mx_step *mx_add_step(struct mx_translation *self, const fv_value *name, const char *plugin,
                            struct mx_step *input)
{
    struct mx_step *step = FV_ARENA_NEW(self->arena, struct mx_step, 1);
    *step = (struct mx_step){
        .plugin = plugin, .name = name, .settings = mx_new(self->arena, FV_VALUE_MAP, name)};
    if (input)
        mx_add_input(self, step, input);
    g_ptr_array_add(self->steps, step);
    return step;
}

struct mx_step *mx_step_of(struct mx_translation *self, const struct mx_datum *datum,
                           const struct mx_gate *gate)
{
    if (!gate || gate == datum->gate)
        return datum->step;
    struct mx_step *input = mx_step_of(self, datum, gate->previous);
    for (guint i = 0; i < self->steps->len; i++) {
        struct mx_step *step = self->steps->pdata[i];
        if (step->name == gate->name && strcmp(step->plugin, "every") == 0 &&
            step->inputs[0] == input)
            return step;
    }
    /* mxVision lets the last of each group through. */
    struct mx_step *step = mx_add_step(self, gate->name, "every", input);
    mx_put_number(self->arena, step->settings, "frames", gate->skipped + 1);
    mx_put_number(self->arena, step->settings, "offset", gate->skipped);
    return step;
}

/* One element may become several steps. */
static void give_name(struct mx_translation *self, struct mx_step *step, GHashTable *taken)
{
    const char *wanted = step->name->text;
    for (int number = 2; !g_hash_table_add(taken, (char *)step->name->text); number++) {
        g_autofree char *numbered = g_strdup_printf("%s-%d", wanted, number);
        step->name = mx_text(self->arena, step->name, numbered);
    }
    step->name = mx_text(self->arena, step->name, step->name->text);
}

static bool follows_on(const GPtrArray *steps, guint position)
{
    const struct mx_step *step = steps->pdata[position];
    return position == 0 ||
           (step->input_count == 1 && step->inputs[0] == steps->pdata[position - 1]);
}

static const fv_value *step_to_value(struct mx_translation *self, guint position)
{
    fv_arena *arena = self->arena;
    const struct mx_step *step = self->steps->pdata[position];
    fv_value *settings = mx_new(arena, FV_VALUE_MAP, step->name);
    if (step->named)
        mx_put(arena, settings, "name", step->name);
    fv_value *from = mx_new(arena, FV_VALUE_LIST, step->name);
    for (size_t i = 0; i < step->input_count; i++)
        mx_append(arena, from, step->inputs[i]->name);
    if (!follows_on(self->steps, position))
        mx_put(arena, settings, "from", from->count == 1 ? from->items[0] : from);
    for (size_t i = 0; i < step->settings->count; i++) {
        const fv_value *item = step->settings->items[i];
        if (item->kind == FV_VALUE_TEXT || item->count)
            mx_put(arena, settings, step->settings->keys[i]->text, item);
    }
    if (settings->count == 0)
        return mx_text(arena, step->name, step->plugin);
    fv_value *value = mx_new(arena, FV_VALUE_MAP, step->name);
    mx_put(arena, value, step->plugin, settings);
    return value;
}

const fv_value *mx_steps_to_value(struct mx_translation *self, const fv_value *origin)
{
    const GPtrArray *steps = self->steps;
    for (guint i = 0; i < steps->len; i++) {
        const struct mx_step *step = steps->pdata[i];
        for (size_t j = 0; !follows_on(steps, i) && j < step->input_count; j++)
            step->inputs[j]->named = true;
    }
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    fv_value *list = mx_new(self->arena, FV_VALUE_LIST, origin);
    for (guint i = 0; i < steps->len; i++) {
        struct mx_step *step = steps->pdata[i];
        if (step->named)
            give_name(self, step, taken);
        mx_append(self->arena, list, step_to_value(self, i));
    }
    return list;
}
