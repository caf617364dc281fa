#include "cli.h"

#include <stdio.h>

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
