#include "cli.h"

#include <stdio.h>

static int import_command(const struct command *command, char **arguments)
{
    gboolean no_models = FALSE;
    g_auto(GStrv) models = NULL;
    g_auto(GStrv) aipp_files = NULL;
    const GOptionEntry options[] = {
        MODEL_OPTION_ENTRIES(models, aipp_files),
        {"no-models", 0, 0, G_OPTION_ARG_NONE, &no_models,
         "Open neither models nor side files, and so leave out what they say", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) rest = parse_arguments(command, arguments, options, 1, 1);
    if (!rest)
        return EXIT_WRONG;
    const fv_load_options *load =
        FV_OPTIONS(fv_load_options, .no_models = no_models, .models = (const char *const *)models,
                   .aipp_files = (const char *const *)aipp_files);
    g_autofree char *text = NULL;
    if (fv_pipeline_import(rest[0], load, &text) != FV_OK) {
        console_say("%s", fv_error_message());
        return EXIT_WRONG;
    }
    return fputs(text, stdout) >= 0 && fflush(stdout) == 0 ? EXIT_DONE : EXIT_FAILED;
}

COMMAND(.rank = 57, .name = "import", .arguments = "FILE",
        .summary = "Print the native file that does what an mxVision file does",
        .run = import_command);
