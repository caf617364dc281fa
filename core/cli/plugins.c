#include "cli.h"

#include <stdio.h>
#include <string.h>

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void print_products(const char *title, uint32_t products)
{
    static const char *const nouns[] = {"an image", "tensors", "objects",
                                        "tracks",   "events",  "a card with a decoder"};
    const char *separator = title;
    for (size_t bit = 0; bit < G_N_ELEMENTS(nouns); bit++) {
        if (products & (1u << bit)) {
            printf("%s%s", separator, nouns[bit]);
            separator = ", ";
        }
    }
    if (separator != title)
        putchar('\n');
}

static void print_default(const fv_property *property)
{
    const double initial = property->initial;
    const bool in_range = (property->min == 0 && property->max == 0) ||
                          (initial >= property->min && initial <= property->max);
    if (property->required)
        printf("; required");
    else if (property->initial_text)
        printf("; default %s", property->initial_text);
    else if (property->type == FV_TYPE_BOOL)
        printf("; default %s", initial != 0 ? "true" : "false");
    else if (property->type == FV_TYPE_CHOICE && initial >= 0)
        printf("; default %s", property->choices[(size_t)initial]);
    else if (property->type <= FV_TYPE_DURATION && in_range)
        printf("; default %g", initial);
}

static void print_properties(const fv_property_list *table)
{
    for (size_t i = 0; i < table->count; i++) {
        const fv_property *property = &table->items[i];
        char *takes = fv_property_describe(property);
        printf("\n  %-13s %s\n  %-13s %s", property->name, or_empty(property->help), "", takes);
        print_default(property);
        putchar('\n');
        fv_free(takes);
    }
}

static int describe(fv_catalog *catalog, const char *name)
{
    const fv_plugin *plugin;
    if (fv_catalog_find_plugin(catalog, name, &plugin) == FV_OK) {
        printf("%s: %s\n", plugin->name, or_empty(plugin->help));
        if (plugin->flags & FV_SOURCE)
            puts("It is a source, and starts a stream.");
        if (plugin->flags & FV_SINK)
            puts("It is a sink, and sends things out of the stream.");
        if (plugin->flags & FV_ON_DEVICE)
            puts("It can run on a GPU.");
        print_products("Needs: ", plugin->needs);
        print_products("Makes: ", plugin->makes);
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

static int plugins_command(const struct command *command, char **arguments)
{
    g_auto(GStrv) rest = parse_arguments(command, arguments, NULL, 0, 1);
    if (!rest)
        return EXIT_WRONG;
    g_autoptr(fv_catalog) catalog = fv_catalog_new();
    if (rest[0])
        return describe(catalog, rest[0]);

    puts("Steps:");
    const fv_plugin *plugin;
    for (size_t i = 0; (plugin = fv_catalog_plugin(catalog, i)); i++)
        printf("  %-13s %s\n", plugin->name, or_empty(plugin->help));
    puts("\nDecoders, for model cards:");
    const fv_decoder *decoder;
    for (size_t i = 0; (decoder = fv_catalog_decoder(catalog, i)); i++)
        printf("  %-13s %s\n", decoder->name, or_empty(decoder->help));
    puts("\n'fovea plugins NAME' gives the properties of one.");
    return EXIT_DONE;
}

COMMAND(.rank = 40, .name = "plugins", .arguments = "[NAME]",
        .summary = "List the plugins, or describe one", .run = plugins_command);
