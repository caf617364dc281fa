#include "cli.h"

#include <stdio.h>

int graph_command(const struct command *command, char **arguments)
{
    g_autoptr(fv_pipeline) pipeline = load_pipeline(command, arguments, NULL, true);
    if (!pipeline)
        return EXIT_WRONG;
    char *dot = fv_pipeline_to_dot(pipeline);
    fputs(dot, stdout);
    fv_free(dot);
    return EXIT_DONE;
}
