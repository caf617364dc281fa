#include "plugins.h"

#include <stdio.h>
#include <string.h>

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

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

char *property_default(const fv_property *property)
{
    const double initial = property->initial;
    const bool in_range = (property->min == 0 && property->max == 0) ||
                          (initial >= property->min && initial <= property->max);
    if (property->required)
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

static void print_properties(const fv_property_list *table)
{
    for (size_t i = 0; i < table->count; i++) {
        const fv_property *property = &table->items[i];
        g_autofree char *takes = fv_property_describe(property);
        g_autofree char *initial = property_default(property);
        printf("\n  %-13s %s\n  %-13s %s%s%s%s\n", property->name, or_empty(property->help), "",
               takes, property->required ? "; required" : "", initial ? "; default " : "",
               or_empty(initial));
    }
}

static int describe(fv_catalog *catalog, const char *name)
{
    const fv_plugin *plugin;
    if (fv_catalog_find_plugin(catalog, name, &plugin) == FV_OK) {
        g_autofree char *traits = plugin_traits(plugin, "\n");
        printf("%s: %s\n%s", plugin->name, or_empty(plugin->help), traits);
        print_properties(&plugin->properties);
        return EXIT_DONE;
    }
    const fv_decoder *decoder;
    for (size_t i = 0; (decoder = fv_catalog_decoder(catalog, i)); i++) {
        if (strcmp(decoder->name, name) == 0) {
            printf("%s: %s\nIt is a decoder, for a card's 'output'.\n", name,
                   or_empty(decoder->help));
            print_properties(&decoder->properties);
            return EXIT_DONE;
        }
    }
    console_say("fovea plugins: %s", fv_error_message());
    return EXIT_WRONG;
}

static void print_list(fv_catalog *catalog)
{
    puts("Steps:");
    const fv_plugin *plugin;
    for (size_t i = 0; (plugin = fv_catalog_plugin(catalog, i)); i++)
        printf("  %-13s %s\n", plugin->name, or_empty(plugin->help));
    puts("\nDecoders, for model cards:");
    const fv_decoder *decoder;
    for (size_t i = 0; (decoder = fv_catalog_decoder(catalog, i)); i++)
        printf("  %-13s %s\n", decoder->name, or_empty(decoder->help));
    puts("\n'fovea plugins NAME' gives the properties of one.");
}

static int plugins_command(const struct command *command, char **arguments)
{
    gboolean schema = FALSE, markdown = FALSE;
    const GOptionEntry options[] = {
        {"schema", 0, 0, G_OPTION_ARG_NONE, &schema,
         "Print the JSON Schema of pipeline files, for an editor", NULL},
        {"markdown", 0, 0, G_OPTION_ARG_NONE, &markdown, "Print the reference page", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) rest = parse_arguments(command, arguments, options, 0, 1);
    if (!rest)
        return EXIT_WRONG;
    if (schema + markdown + (rest[0] != NULL) > 1)
        return usage_error(command, "give only one of a name, --schema and --markdown");
    g_autoptr(fv_catalog) catalog = fv_catalog_new();
    if (rest[0])
        return describe(catalog, rest[0]);
    if (schema)
        return print_schema(catalog);
    (markdown ? print_markdown : print_list)(catalog);
    return EXIT_DONE;
}

COMMAND(.rank = 40, .name = "plugins", .arguments = "[NAME]",
        .summary = "List the plugins, or describe one", .run = plugins_command);
