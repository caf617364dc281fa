#include "measure/adapt.h"

#include <string.h>

static void set(GPtrArray *settings, const struct step *step, const char *key, const char *value)
{
    g_ptr_array_add(settings, g_strdup_printf("%s.%s=%s", step->name, key, value));
}

static bool is(const struct step *step, const char *plugin)
{
    return strcmp(step->plugin->name, plugin) == 0;
}

static bool sends_out(const struct step *step)
{
    const fv_plugin *plugin = step->plugin;
    bool writes = false;
    for (size_t i = 0; i < plugin->properties.count; i++)
        writes |= plugin->properties.items[i].type == FV_TYPE_OUTPUT_PATH;
    if (is(step, "gst") && step_setting(step, "launch"))
        writes = g_regex_match_simple("(^|[!(])\\s*\\w*sink\\w*(\\s|$)",
                                      step_setting(step, "launch"), G_REGEX_RAW, 0);
    return step->index > 0 &&
           ((plugin->flags & FV_SINK) || is(step, "output") || (writes && !plugin->makes));
}

fv_status adapt_silence(const GPtrArray *steps, GPtrArray *settings)
{
    for (guint i = 0; i < steps->len; i++) {
        const struct step *step = steps->pdata[i];
        if (!sends_out(step))
            continue;
        set(settings, step, "enabled", "false");
        for (guint j = 0; j < steps->len; j++) {
            const struct step *other = steps->pdata[j];
            if (is(other, step->name) && !sends_out(other))
                return fv_fail(FV_INVALID,
                               "'%s' sends frames out and must be left out, but '%s' must stay; "
                               "give the first a 'name'",
                               step->name, other->name);
        }
    }
    return FV_OK;
}

static bool links_frames(const struct step *step)
{
    const fv_plugin *plugin = step->plugin;
    return ((plugin->makes | plugin->needs) & FV_TRACKS) || (plugin->needs & FV_EVENTS) ||
           is(step, "every") || is(step, "motion");
}

static void unset_what_needs_tracks(const struct step *step, GPtrArray *settings)
{
    const fv_property_list *table = &step->plugin->properties;
    for (size_t i = 0; i < table->count; i++) {
        if ((table->items[i].needs & FV_TRACKS) && step_setting(step, table->items[i].name))
            set(settings, step, table->items[i].name, "");
    }
}

void adapt_to_stills(const GPtrArray *steps, GPtrArray *settings)
{
    bool lost_events = false;
    for (guint i = 0; i < steps->len; i++) {
        const struct step *step = steps->pdata[i];
        lost_events &= step->index > 0;
        if (sends_out(step))
            continue;
        if (links_frames(step)) {
            fv_log_once(FV_LOG_INFO, "'%s' is left out: it means nothing on still pictures",
                        step->name);
            set(settings, step, "enabled", "false");
            lost_events |= (step->plugin->makes & FV_EVENTS) != 0;
            continue;
        }
        if (lost_events && step_setting(step, "when"))
            set(settings, step, "when", "");
        unset_what_needs_tracks(step, settings);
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
        cropped |= step_runs_model(step) && step_setting(step, "objects");
    }
    return false;
}

static bool has_threshold(const struct step *step)
{
    const uint32_t products = step->plugin->needs | step->plugin->makes;
    return step_property(step, "min_score") && (products & FV_OBJECTS) && !links_frames(step);
}

static double threshold_of(const struct step *step)
{
    return step_number(step, "min_score", step_property(step, "min_score")->initial);
}

static void set_threshold(GPtrArray *settings, const struct step *step, double score)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    set(settings, step, "min_score", g_ascii_dtostr(text, sizeof text, score));
}

void adapt_thresholds(const GPtrArray *steps, double min_score, GPtrArray *settings)
{
    g_autoptr(GHashTable) lowered = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < steps->len; i++) {
        const struct step *step = steps->pdata[i];
        if (has_threshold(step) && !is_gate(steps, i) && threshold_of(step) > min_score) {
            set_threshold(settings, step, min_score);
            g_hash_table_add(lowered, (char *)step->name);
        }
    }
    /* Afterwards, since a setting for a plugin reaches its named steps too. */
    for (guint i = 0; i < steps->len; i++) {
        const struct step *step = steps->pdata[i];
        if (!has_threshold(step) || !is_gate(steps, i))
            continue;
        if (g_hash_table_contains(lowered, step->name)) {
            fv_log_once(FV_LOG_WARNING,
                        "'%s' chooses what a later model sees, and is lowered with the other "
                        "thresholds; give it a 'name' to keep it as deployed",
                        step->name);
            continue;
        }
        fv_log_once(FV_LOG_INFO, "'%s' keeps its threshold: it chooses what a later model sees",
                    step->name);
        if (!is(step, step->name))
            set_threshold(settings, step, threshold_of(step));
    }
}

void adapt_input(const GPtrArray *steps, const char *input, GPtrArray *settings)
{
    for (guint i = 0; i < steps->len; i++) {
        if (is(steps->pdata[i], "decode"))
            set(settings, steps->pdata[i], "uri", input);
    }
}
