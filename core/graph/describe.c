/* A pipeline for tools: as a Graphviz drawing, as JSON, and step by step. */
#include "base/properties.h"
#include "graph/graph.h"
#include "graph/property_json.h"
#include "graph/untrusted.h"

#include <jansson.h>
#include <string.h>

static void append_value(GString *text, const fv_value *value)
{
    if (value->kind != FV_VALUE_LIST && value->kind != FV_VALUE_MAP) {
        g_string_append(text, value->kind == FV_VALUE_UNKNOWN ? "?" : value->text);
        return;
    }
    const bool map = value->kind == FV_VALUE_MAP;
    g_string_append_c(text, map ? '{' : '[');
    for (size_t i = 0; i < value->count; i++) {
        g_string_append(text, i ? ", " : "");
        if (map)
            g_string_append_printf(text, "%s: ", value->keys[i]->text);
        append_value(text, value->items[i]);
    }
    g_string_append_c(text, map ? '}' : ']');
}

static char *fit_to_show(const char *text)
{
    g_autofree char *redacted = fv_redact(text);
    return g_utf8_make_valid(redacted, -1);
}

static bool is_worth_showing(const char *key)
{
    return !g_strv_contains(FV_CHOICES("name", "from", "enabled", "device"), key);
}

static void append_quoted(GString *dot, const char *text)
{
    g_autofree char *valid = fit_to_show(text);
    g_autoptr(GString) escaped = g_string_new(valid);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    g_string_replace(escaped, "&", "&amp;", 0);
    g_string_replace(escaped, "\n", "\\n", 0);
    g_string_append_printf(dot, "\"%s\"", escaped->str);
}

static char *label_of(const fv_step *step)
{
    GString *label = g_string_new(step->name);
    if (step->named)
        g_string_append_printf(label, " (%s)", step->plugin->name);
    const fv_value *settings = step->settings;
    for (size_t i = 0; settings && i < settings->count; i++) {
        const char *key = settings->keys[i]->text;
        if (!is_worth_showing(key))
            continue;
        g_string_append_printf(label, "\n%s: ", key);
        append_value(label, settings->items[i]);
    }
    if (step->device == FV_CPU)
        g_string_append(label, "\non cpu");
    else
        g_string_append_printf(label, "\non cuda:%d", step->device);
    return g_string_free(label, FALSE);
}

char *fv_pipeline_to_dot(const fv_pipeline *pipeline)
{
    GString *dot = g_string_new("digraph pipeline {\n  node [shape=box, style=rounded];\n");
    for (guint stream = 0; stream < pipeline->graphs->len; stream++) {
        const fv_graph *graph = pipeline->graphs->pdata[stream];
        g_string_append_printf(dot, "  subgraph cluster_%u {\n    label=", stream);
        append_quoted(dot, graph->name);
        g_string_append(dot, ";\n");
        for (size_t i = 0; i < graph->step_count; i++) {
            const fv_step *step = graph->steps[i];
            g_autofree char *label = step->plugin ? label_of(step) : g_strdup("?");
            g_string_append_printf(dot, "    s%u_%zu [label=", stream, i);
            append_quoted(dot, label);
            g_string_append(dot, "];\n");
            for (size_t j = 0; j < step->input_count; j++)
                g_string_append_printf(dot, "    s%u_%zu -> s%u_%zu;\n", stream,
                                       step->inputs[j]->index, stream, i);
        }
        g_string_append(dot, "  }\n");
    }
    return g_string_free(g_string_append(dot, "}\n"), FALSE);
}

json_t *fv_step_describe(const fv_step *step)
{
    json_t *from = json_array(), *properties = json_object();
    for (size_t i = 0; i < step->input_count; i++)
        json_array_append_new(from, json_integer((json_int_t)step->inputs[i]->index));
    const fv_value *settings = step->settings;
    for (size_t i = 0; settings && i < settings->count; i++) {
        if (!is_worth_showing(settings->keys[i]->text) || fv_value_is_blank(settings->items[i]))
            continue;
        g_autoptr(GString) text = g_string_new(NULL);
        append_value(text, settings->items[i]);
        g_autofree char *shown = fit_to_show(text->str);
        json_object_set_new(properties, settings->keys[i]->text, json_string(shown));
    }
    g_autofree char *name = g_utf8_make_valid(step->name, -1);
    return json_pack("{ss ss so so}", "name", name, "plugin",
                     step->plugin ? step->plugin->name : "?", "from", from, "properties",
                     properties);
}

static json_t *describe_url(const fv_value *value)
{
    g_autofree char *shown =
        value->kind == FV_VALUE_TEXT && fv_is_url(value->text) ? fit_to_show(value->text) : NULL;
    return json_pack("{ss ss ss*}", "type", "url", "takes", "a camera's URL", "default", shown);
}

static void describe_params(json_t *params, GHashTable *seen, const fv_step *step)
{
    for (size_t i = 0; step->plugin && i < step->plugin->properties.count; i++) {
        const fv_property *property = &step->plugin->properties.items[i];
        const fv_value *value = fv_value_get(step->settings, property->name);
        if (!value || !value->param || !fv_untrusted_may_fill(step->plugin, property) ||
            !g_hash_table_add(seen, (char *)value->param))
            continue;
        const bool required = value->kind == FV_VALUE_UNKNOWN;
        json_t *param = property->type == FV_TYPE_INPUT_PATH
                            ? describe_url(value)
                            : fv_property_to_json(property, required ? NULL : step->state);
        json_object_update_new(param,
                               json_pack("{ss sb}", "name", value->param, "required", required));
        json_array_append_new(params, param);
    }
}

char *fv_pipeline_stream_to_json(const fv_pipeline *pipeline, size_t stream)
{
    const fv_graph *graph = fv_item_at(pipeline->graphs, stream);
    if (!graph)
        return NULL;
    json_t *steps = json_array(), *params = json_array();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < graph->step_count; i++) {
        json_array_append_new(steps, fv_step_describe(graph->steps[i]));
        describe_params(params, seen, graph->steps[i]);
    }
    json_auto_t *described = json_pack("{so so}", "steps", steps, "params", params);
    return json_dumps(described, JSON_COMPACT | JSON_REAL_PRECISION(15));
}

/* The main property if it is of that type, else the first that is. */
static const fv_property *property_of_type(const fv_plugin *plugin, fv_property_type type)
{
    const fv_property *found = NULL;
    for (size_t i = 0; i < plugin->properties.count; i++) {
        const fv_property *property = &plugin->properties.items[i];
        if (property->type == type &&
            (!found || g_strcmp0(property->name, plugin->main_property) == 0))
            found = property;
    }
    return found;
}

bool fv_pipeline_step_info(const fv_pipeline *pipeline, size_t stream, size_t step,
                           fv_step_info *info)
{
    const fv_graph *graph = fv_item_at(pipeline->graphs, stream);
    if (!graph || step >= graph->step_count)
        return false;
    const fv_step *own = graph->steps[step];
    const fv_plugin *plugin = own->plugin;
    const fv_property *input = step ? NULL : property_of_type(plugin, FV_TYPE_INPUT_PATH);
    const fv_property *output = property_of_type(plugin, FV_TYPE_OUTPUT_PATH);
    const bool is_sink =
        step > 0 && (own->is_sink || (plugin->flags & (FV_SINK | FV_APPLICATION)) ||
                     (output && !plugin->makes));
    /* Only lists of pictures are split into parts. */
    const uint32_t flags = plugin->flags | (own->follows_video ? FV_STATELESS : 0);
    *info = (fv_step_info){
        .name = own->name,
        .plugin = plugin,
        .position = own->position,
        .flags = is_sink ? flags | FV_SINK : flags & ~FV_SINK,
        .merge = plugin->merge,
        .input_property = input ? input->name : NULL,
        .output_path = output && own->state ? FV_FIELD(const char *, own->state, output) : NULL,
    };
    return true;
}
