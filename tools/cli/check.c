/* The commands that read a pipeline file and start nothing. */
#include "cli.h"

#include <stdio.h>

static int check_command(const struct command *command, char **arguments)
{
    gboolean no_models = FALSE;
    const GOptionEntry options[] = {
        {"no-models", 0, 0, G_OPTION_ARG_NONE, &no_models,
         "Do not open the models, nor need them to be there", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(fv_pipeline) pipeline = load_pipeline(command, arguments, options, true);
    if (!pipeline)
        return EXIT_WRONG;
    if (!no_models && fv_pipeline_try_models(pipeline) != FV_OK) {
        console_say("%s", fv_error_message());
        return EXIT_WRONG;
    }
    const size_t count = fv_pipeline_stream_count(pipeline);
    console_say("no errors in %zu stream%s", count, count == 1 ? "" : "s");
    return EXIT_DONE;
}

COMMAND(.rank = 20, .name = "check", .arguments = "FILE [INPUT...]",
        .summary = "Report every mistake in a pipeline file", .run = check_command);

static int graph_command(const struct command *command, char **arguments)
{
    g_autoptr(fv_pipeline) pipeline = load_pipeline(command, arguments, NULL, true);
    if (!pipeline)
        return EXIT_WRONG;
    char *dot = fv_pipeline_to_dot(pipeline);
    fputs(dot, stdout);
    fv_free(dot);
    return EXIT_DONE;
}

COMMAND(.rank = 30, .name = "graph", .arguments = "FILE [INPUT...]",
        .summary = "Print a pipeline's graph for Graphviz", .run = graph_command);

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
