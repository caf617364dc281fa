#include "history_step.h"

#include "context.h"

#include <fovea-private/append.h>
#include <fovea-private/history.h>

#include <string.h>

static const char *property_of(const json_t *step, const char *name)
{
    return json_get_text(json_object_get(step, "properties"), name);
}

static bool has_own_step(const json_t *steps, const char *folder)
{
    const json_t *step;
    for (size_t i = 0; (step = json_array_get(steps, i)); i++) {
        if (strcmp(json_get_text(step, "plugin"), "history") != 0)
            continue;
        const char *data = property_of(step, "data");
        g_autofree char *theirs = data ? realpath(data, NULL) : NULL,
                        *ours = realpath(folder, NULL);
        if (!data || g_strcmp0(theirs, ours) == 0)
            return true;
    }
    return false;
}

/* Whether the later step follows the earlier with no join between them. A join keeps only one
 * branch's image, and forgets that the other skipped a frame. */
static bool are_in_line(const json_t *steps, size_t one, size_t other)
{
    size_t at = MAX(one, other);
    while (at > MIN(one, other)) {
        const json_t *from = json_object_get(json_array_get(steps, at), "from");
        if (json_array_size(from) != 1)
            return false;
        at = (size_t)json_integer_value(json_array_get(from, 0));
    }
    return at == MIN(one, other);
}

/* Whether it starts again from the source image, and so brings back what `concealer` took out. */
static bool undoes(const fv_plugin *plugin, const fv_plugin *concealer)
{
    if (strcmp(plugin->name, "privacy_mask") == 0)
        return strcmp(concealer->name, "crop") != 0;
    return (plugin->flags & FV_REPLACES_SOURCE) ||
           g_strv_contains(FV_CHOICES("draw", "segment", "to_image"), plugin->name);
}

/* Whether the work of the step at `index` is in every picture that is stored. That is the image of
 * the step at `last`, or of a later one that replaces the source. */
static bool lasts(const fv_pipeline *pipeline, size_t stream, const json_t *steps, size_t index,
                  size_t last)
{
    const fv_plugin *concealer = fv_pipeline_step(pipeline, stream, index, NULL), *plugin;
    for (size_t i = 1; (plugin = fv_pipeline_step(pipeline, stream, i, NULL)); i++) {
        const bool hides = plugin->flags & FV_REPLACES_SOURCE;
        if (!are_in_line(steps, index, i)) {
            if (hides || fv_history_raises_alerts(plugin) || fv_history_may_conceal(plugin))
                return false;
        } else if (i > index && (hides || (i <= last && are_in_line(steps, i, last))) &&
                   undoes(plugin, concealer)) {
            return false;
        }
    }
    return !property_of(json_array_get(steps, index), "when");
}

static fv_status check_concealers(const fv_pipeline *pipeline, size_t stream, const json_t *steps,
                                  size_t last)
{
    for (size_t i = 1; i <= last; i++) {
        if (fv_history_may_conceal(fv_pipeline_step(pipeline, stream, i, NULL)) &&
            !lasts(pipeline, stream, steps, i, last))
            return fv_fail(FV_INVALID,
                           "they might show what '%s' takes out of the image; to have them, put a "
                           "`history` step where the image may be stored",
                           json_get_text(json_array_get(steps, i), "name"));
    }
    return FV_OK;
}

/* The step joins the alerts with all that hides something, and so gets the most hidden image. */
void history_step_add(fv_pipeline *pipeline, size_t stream, const char *folder)
{
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(size_t));
    bool alerts = false;
    size_t concealer = 0;
    const fv_plugin *plugin;
    for (size_t i = 1; (plugin = fv_pipeline_step(pipeline, stream, i, NULL)); i++) {
        if (fv_history_raises_alerts(plugin) || (plugin->flags & FV_REPLACES_SOURCE))
            g_array_prepend_val(inputs, i);
        alerts |= fv_history_raises_alerts(plugin);
        concealer = fv_history_may_conceal(plugin) ? i : concealer;
    }
    if (concealer)
        g_array_prepend_val(inputs, concealer);
    json_auto_t *graph = json_take(fv_pipeline_stream_to_json(pipeline, stream));
    const json_t *steps = json_object_get(graph, "steps");
    if (!alerts || has_own_step(steps, folder))
        return;
    if (check_concealers(pipeline, stream, steps, concealer) != FV_OK ||
        fv_pipeline_append_step(pipeline, stream, "history", (const size_t *)inputs->data,
                                inputs->len) != FV_OK)
        fv_log(FV_LOG_WARNING, "the alerts of stream '%s' get no snapshots or clips: %s",
               fv_pipeline_stream_name(pipeline, stream), fv_error_message());
}
