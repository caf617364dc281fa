#include "cli.h"

#include <string.h>

enum {
    MAX_SETTINGS_BYTES = 1 << 20,
};

int usage_error(const struct command *command, const char *problem)
{
    console_say("fovea %s: %s", command->name, problem);
    console_say("Usage: fovea %s %s", command->name, command->arguments);
    return EXIT_WRONG;
}

static GStrv parse(const struct command *command, char **arguments, const GOptionEntry *shared,
                   const GOptionEntry *own, size_t least, size_t most)
{
    g_auto(GStrv) rest = NULL;
    gboolean verbose = FALSE;
    /* File names, unlike text, reach the program as the bytes that they are. */
    const GOptionEntry common[] = {
        {"verbose", 'v', 0, G_OPTION_ARG_NONE, &verbose, "Say more, for finding faults", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &rest, NULL, command->arguments},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree char *name = g_strconcat("fovea ", command->name, NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, command->summary);
    const GOptionEntry *tables[] = {shared, own, common};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (tables[i])
            g_option_context_add_main_entries(context, tables[i], NULL);
    }

    g_auto(GStrv) copy = g_strdupv(arguments);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(context, &copy, &error)) {
        usage_error(command, error->message);
        return NULL;
    }
    if (verbose)
        console_be_verbose();
    const size_t count = rest ? g_strv_length(rest) : 0;
    if (count < least || count > most) {
        usage_error(command, count < least ? "an argument is missing" : "too many arguments");
        return NULL;
    }
    return rest ? g_steal_pointer(&rest) : g_new0(char *, 1);
}

GStrv parse_arguments(const struct command *command, char **arguments, const GOptionEntry *options,
                      size_t least, size_t most)
{
    return parse(command, arguments, NULL, options, least, most);
}

bool read_settings_file(const char *path, GPtrArray *settings)
{
    g_autofree char *text = NULL;
    if (read_text_file(path, MAX_SETTINGS_BYTES, &text) != FV_OK) {
        console_say("error: %s", fv_error_message());
        return false;
    }
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (size_t i = 0; lines[i]; i++) {
        if (!*g_strstrip(lines[i]) || *lines[i] == '#')
            continue;
        g_auto(GStrv) sides = g_strsplit(lines[i], "=", 2);
        if (!sides[1]) {
            console_say("%s:%zu: error: this is no setting; write NAME=VALUE", path, i + 1);
            return false;
        }
        g_ptr_array_add(settings,
                        g_strconcat(g_strstrip(sides[0]), "=", g_strstrip(sides[1]), NULL));
    }
    return true;
}

static bool flag_is_set(const GOptionEntry *options, const char *name)
{
    for (; options && options->long_name; options++) {
        if (strcmp(options->long_name, name) == 0)
            return *(const gboolean *)options->arg_data;
    }
    return false;
}

fv_pipeline *load_pipeline(const struct command *command, char **arguments,
                           const GOptionEntry *options, bool check_only)
{
    g_auto(GStrv) given = NULL;
    g_auto(GStrv) files = NULL;
    g_auto(GStrv) models = NULL;
    g_auto(GStrv) aipp_files = NULL;
    g_autofree char *device = NULL;
    const GOptionEntry shared[] = {
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given,
         "Give a param, or a STEP.PROPERTY, a value", "NAME=VALUE"},
        {"settings", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &files,
         "Take such settings from a file, as 'fovea tune' writes them", "FILE"},
        {"device", 0, 0, G_OPTION_ARG_STRING, &device, "Run on auto, cpu or cuda:N", "DEVICE"},
        MODEL_OPTION_ENTRIES(models, aipp_files),
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) rest = parse(command, arguments, shared, options, 1, SIZE_MAX);
    if (!rest)
        return NULL;
    g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; files && files[i]; i++) {
        if (!read_settings_file(files[i], settings))
            return NULL;
    }
    for (size_t i = 0; given && given[i]; i++)
        g_ptr_array_add(settings, g_strdup(given[i]));
    g_ptr_array_add(settings, NULL);

    fv_pipeline *pipeline;
    const fv_load_options *load = FV_OPTIONS(
        fv_load_options, .settings = (const char *const *)settings->pdata,
        .inputs = (const char *const *)rest + 1, .device = device, .check_only = check_only,
        .no_models = flag_is_set(options, "no-models"), .models = (const char *const *)models,
        .aipp_files = (const char *const *)aipp_files);
    if (fv_pipeline_load_file(rest[0], load, &pipeline) != FV_OK)
        console_say("%s", fv_error_message());
    return pipeline;
}
