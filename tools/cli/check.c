#include "cli.h"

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
