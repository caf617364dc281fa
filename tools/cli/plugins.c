#include "plugins_text.h"

#include <stdio.h>
#include <string.h>

static const char *or_empty(const char *text)
{
    return text ? text : "";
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
    const fv_engine *engine;
    for (size_t i = 0; (engine = fv_catalog_engine(catalog, i)); i++) {
        if (strcmp(engine->name, name) == 0) {
            g_autofree char *files = engine->suffixes ? g_strjoinv(", ", (char **)engine->suffixes)
                                                      : g_strdup("any file");
            printf("%s: %s\nIt is an engine, for a card's 'engine', and reads %s.\n", name,
                   or_empty(engine->help), files);
            if (engine->unavailable)
                printf("It is unavailable: %s.\n", engine->unavailable);
            return EXIT_DONE;
        }
    }
    console_say("fovea plugins: %s", fv_error_message());
    return EXIT_WRONG;
}

static void print_list(fv_catalog *catalog, const char *file)
{
    puts("Steps:");
    const fv_plugin *plugin;
    for (size_t i = 0; (plugin = fv_catalog_plugin(catalog, i)); i++)
        printf("  %-13s %s\n", plugin->name, or_empty(plugin->help));
    if (fv_catalog_decoder(catalog, 0))
        puts("\nDecoders, for model cards:");
    const fv_decoder *decoder;
    for (size_t i = 0; (decoder = fv_catalog_decoder(catalog, i)); i++)
        printf("  %-13s %s\n", decoder->name, or_empty(decoder->help));
    if (fv_catalog_engine(catalog, 0))
        puts("\nEngines, for model cards:");
    const fv_engine *engine;
    for (size_t i = 0; (engine = fv_catalog_engine(catalog, i)); i++)
        printf("  %-13s %s%s\n", engine->name, or_empty(engine->help),
               engine->unavailable ? " (unavailable)" : "");
    printf("\n'fovea plugins %s%sNAME' gives the properties of one.\n", or_empty(file),
           file ? " " : "");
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
    g_auto(GStrv) rest = parse_arguments(command, arguments, options, 0, 2);
    if (!rest)
        return EXIT_WRONG;
    const char *file = rest[0] && (rest[1] || names_plugin_file(rest[0])) ? rest[0] : NULL;
    const char *name = rest[file != NULL];
    if (schema + markdown + (name != NULL) > 1)
        return usage_error(command, "give only one of a name, --schema and --markdown");
    if (file && (schema || markdown))
        return usage_error(command, "to include a file's plugins, name it in FOVEA_PLUGIN_PATH");
    g_autoptr(fv_catalog) catalog = file ? NULL : fv_catalog_new();
    if (file && fv_catalog_of_library(file, &catalog) != FV_OK)
        return process_fail(FV_INVALID);
    if (name)
        return describe(catalog, name);
    if (schema)
        return print_schema(catalog);
    if (markdown)
        print_markdown(catalog);
    else
        print_list(catalog, file);
    return EXIT_DONE;
}

COMMAND(.rank = 40, .name = "plugins", .arguments = "[FILE] [NAME]",
        .summary = "List the plugins, or a file's, or describe one", .run = plugins_command);
