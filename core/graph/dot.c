/* A pipeline as a Graphviz drawing. */
#include "graph/graph.h"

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

static void append_quoted(GString *dot, const char *text)
{
    g_autofree char *redacted = fv_redact(text);
    g_autofree char *valid = g_utf8_make_valid(redacted, -1);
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
        if (g_strv_contains(FV_CHOICES("name", "from", "enabled", "device"), key))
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
