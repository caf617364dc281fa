#include "cli.h"

static int check_command(const struct command *command, char **arguments)
{
    g_autoptr(fv_pipeline) pipeline = load_pipeline(command, arguments, NULL, true);
    if (!pipeline)
        return EXIT_WRONG;
    const size_t count = fv_pipeline_stream_count(pipeline);
    console_say("no errors in %zu stream%s", count, count == 1 ? "" : "s");
    return EXIT_DONE;
}

COMMAND(.rank = 20, .name = "check", .arguments = "FILE [INPUT...]",
        .summary = "Report every mistake in a pipeline file", .run = check_command);
