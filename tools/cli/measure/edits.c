#include "measure/edits.h"

static void clear_edit(void *data)
{
    g_free((char *)((fv_step_edit *)data)->value);
}

GArray *edits_new(void)
{
    GArray *edits = g_array_new(FALSE, FALSE, sizeof(fv_step_edit));
    g_array_set_clear_func(edits, clear_edit);
    return edits;
}

static void set(GArray *edits, const struct step *step, const char *key, const char *value)
{
    const fv_step_edit edit = {step->stream, step->position, key, g_strdup(value)};
    g_array_append_val(edits, edit);
}

void edit_disable_sinks(const GPtrArray *steps, GArray *edits)
{
    for (guint i = 0; i < steps->len; i++) {
        const struct step *step = steps->pdata[i];
        if (step->flags & FV_SINK)
            set(edits, step, "enabled", "false");
    }
}

static bool is_temporal(const struct step *step)
{
    const fv_plugin *plugin = step->plugin;
    return step->index > 0 &&
           ((step->flags & FV_TEMPORAL) || ((plugin->makes | plugin->needs) & FV_TRACKS) ||
            (plugin->needs & FV_EVENTS));
}

static void unset_what_needs_tracks(const struct step *step, GArray *edits)
{
    const fv_property_list *table = &step->plugin->properties;
    for (size_t i = 0; i < table->count; i++) {
        if ((table->items[i].needs & FV_TRACKS) && step_setting(step, table->items[i].name))
            set(edits, step, table->items[i].name, "");
    }
}

void edit_for_stills(const GPtrArray *steps, GArray *edits)
{
    bool lost_events = false;
    for (guint i = 0; i < steps->len; i++) {
        const struct step *step = steps->pdata[i];
        lost_events &= step->index > 0;
        if (step->flags & FV_SINK)
            continue;
        if (is_temporal(step)) {
            fv_log_once(FV_LOG_INFO, "'%s' is left out: it means nothing on still pictures",
                        step->name);
            set(edits, step, "enabled", "false");
            lost_events |= (step->plugin->makes & FV_EVENTS) != 0;
            continue;
        }
        if (lost_events && step_setting(step, "when"))
            set(edits, step, "when", "");
        unset_what_needs_tracks(step, edits);
    }
}

/* Whether a later detector of its stream looks only into the objects that it lets through. */
static bool is_gate(const GPtrArray *steps, guint position)
{
    bool cropped = false;
    for (guint i = position + 1; i < steps->len; i++) {
        const struct step *step = steps->pdata[i];
        if (step->index == 0)
            break;
        if (cropped && (step->plugin->makes & FV_OBJECTS) && (step->plugin->needs & FV_TENSORS))
            return true;
        if (step_runs_model(step) && (step->plugin->needs & FV_OBJECTS))
            return true;
        cropped |= step_runs_model(step) && step_setting(step, "objects");
    }
    return false;
}

static bool has_threshold(const struct step *step)
{
    const uint32_t products = step->plugin->needs | step->plugin->makes;
    return step_property(step, "min_score") && (products & FV_OBJECTS) && !is_temporal(step);
}

static double threshold_of(const struct step *step)
{
    return step_number(step, "min_score", step_property(step, "min_score")->initial);
}

void edit_lower_thresholds(const GPtrArray *steps, double min_score, GArray *edits)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(text, sizeof text, min_score);
    for (guint i = 0; i < steps->len; i++) {
        const struct step *step = steps->pdata[i];
        if (has_threshold(step) && is_gate(steps, i))
            fv_log_once(FV_LOG_INFO, "'%s' keeps its threshold: it chooses what a later model sees",
                        step->name);
        else if (has_threshold(step) && threshold_of(step) > min_score)
            set(edits, step, "min_score", text);
    }
}

void edit_input(const GPtrArray *steps, const char *input, GArray *edits)
{
    for (guint i = 0; i < steps->len; i++) {
        const struct step *step = steps->pdata[i];
        if (step->input_property)
            set(edits, step, step->input_property, input);
    }
}

void edit_frame_rate(const GPtrArray *steps, double fps, GArray *edits)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (guint i = 0; i < steps->len; i++) {
        const struct step *step = steps->pdata[i];
        if (step->input_property && step_property(step, "fps"))
            set(edits, step, "fps", g_ascii_dtostr(text, sizeof text, fps));
    }
}
