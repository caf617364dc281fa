#include "plugins_text.h"

#include <math.h>
#include <string.h>

static void add_products(GString *text, const char *title, uint32_t products, const char *end)
{
    static const char *const nouns[] = {"an image",
                                        "tensors",
                                        "objects",
                                        "tracks",
                                        "events",
                                        "a card with a decoder",
                                        "a card with no decoder",
                                        "a payload"};
    const char *separator = title;
    for (size_t bit = 0; bit < G_N_ELEMENTS(nouns); bit++) {
        if (products & (1u << bit)) {
            g_string_append_printf(text, "%s%s", separator, nouns[bit]);
            separator = ", ";
        }
    }
    if (separator != title)
        g_string_append_printf(text, ".%s", end);
}

char *plugin_traits(const fv_plugin *plugin, const char *separator)
{
    GString *text = g_string_new(NULL);
    if (plugin->flags & FV_SOURCE)
        g_string_append_printf(text, "It is a source, and starts a stream.%s", separator);
    if (plugin->flags & FV_SINK)
        g_string_append_printf(text, "It is a sink, and only sends things out.%s", separator);
    if (plugin->flags & FV_ON_DEVICE)
        g_string_append_printf(text, "It can run on a GPU.%s", separator);
    add_products(text, "Needs: ", plugin->needs, separator);
    add_products(text, "Makes: ", plugin->makes, separator);
    if (plugin->events) {
        g_autofree char *types = g_strjoinv("`, `", (char **)plugin->events);
        g_string_append_printf(text, "Its events: `%s`.%s", types, separator);
    }
    if (plugin->main_property)
        g_string_append_printf(text, "A lone value is its `%s`.%s", plugin->main_property,
                               separator);
    return g_string_free(text, FALSE);
}

bool names_plugin_file(const char *argument)
{
    return strchr(argument, '/') || g_str_has_suffix(argument, ".so") ||
           g_str_has_suffix(argument, ".py");
}

char *property_default(const fv_property *property)
{
    const double initial = property->initial;
    const bool in_range = (property->min == 0 && property->max == 0) ||
                          (initial >= property->min && initial <= property->max);
    /* Those two numbers stand for no value. */
    if (property->required || isnan(initial) || initial == INT32_MIN)
        return NULL;
    if (property->initial_text)
        return g_strdup(property->initial_text);
    if (property->type == FV_TYPE_BOOL)
        return g_strdup(initial != 0 ? "true" : "false");
    if (property->type == FV_TYPE_CHOICE && initial >= 0)
        return g_strdup(property->choices[(size_t)initial]);
    return property->type <= FV_TYPE_DURATION && in_range ? g_strdup_printf("%.10g", initial)
                                                          : NULL;
}
