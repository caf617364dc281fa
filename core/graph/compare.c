#include "graph/compare.h"

#include <fovea-private/edits.h>

#include <string.h>

static bool same_value(const fv_value *value, const fv_value *other)
{
    if (fv_value_is_blank(value) || fv_value_is_blank(other))
        return fv_value_is_blank(value) == fv_value_is_blank(other);
    bool same = value->kind == other->kind && value->count == other->count &&
                g_strcmp0(value->text, other->text) == 0;
    for (size_t i = 0; same && i < value->count; i++)
        same = same_value(value->items[i], other->items[i]) &&
               (value->kind != FV_VALUE_MAP || same_value(value->keys[i], other->keys[i]));
    return same;
}

static bool has_settings_of(const fv_step *step, const fv_step *other)
{
    const fv_value *settings = other->settings;
    for (size_t i = 0; settings && i < settings->count; i++) {
        const char *key = settings->keys[i]->text;
        if (!g_strv_contains(FV_CHOICES("name", "from", "enabled", "device"), key) &&
            !same_value(settings->items[i], fv_value_get(step->settings, key)))
            return false;
    }
    return true;
}

/* Its labels may come from a file of their own. */
static bool same_card(const fv_card *card, const fv_card *other)
{
    if (!card || !other)
        return card == other;
    bool same =
        same_value(card->document, other->document) && card->labels.count == other->labels.count;
    for (size_t i = 0; same && i < card->labels.count; i++)
        same = strcmp(card->labels.items[i], other->labels.items[i]) == 0;
    return same;
}

static const char *identity_of(const fv_step *step)
{
    return step->former_name ? step->former_name : step->name;
}

bool fv_step_same_kind(const fv_step *step, const fv_step *other)
{
    return strcmp(identity_of(step), identity_of(other)) == 0 && step->device == other->device &&
           strcmp(step->plugin->name, other->plugin->name) == 0 &&
           step->plugin->process == other->plugin->process &&
           step->plugin->user == other->plugin->user;
}

bool fv_step_same_settings(const fv_step *step, const fv_step *other)
{
    bool same = strcmp(step->name, other->name) == 0 && has_settings_of(step, other) &&
                has_settings_of(other, step);
    for (size_t i = 0; same && i < step->plugin->properties.count; i++)
        same = same_card(step->cards[i], other->cards[i]);
    return same;
}

static bool same_step(const fv_step *step, const fv_step *other)
{
    bool same = fv_step_same_kind(step, other) && fv_step_same_settings(step, other) &&
                step->input_count == other->input_count;
    for (size_t i = 0; same && i < step->input_count; i++)
        same = step->inputs[i]->index == other->inputs[i]->index;
    return same;
}

bool fv_pipeline_same_stream(const fv_pipeline *pipeline, size_t stream, const fv_pipeline *other,
                             size_t other_stream)
{
    const fv_graph *ours = fv_item_at(pipeline->graphs, stream);
    const fv_graph *theirs = fv_item_at(other->graphs, other_stream);
    bool same = ours && theirs && ours->step_count == theirs->step_count &&
                ours->restarts == theirs->restarts;
    for (size_t i = 0; same && i < ours->step_count; i++)
        same = same_step(ours->steps[i], theirs->steps[i]);
    return same;
}
