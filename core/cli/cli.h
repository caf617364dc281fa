/* The fovea command. It uses only the public API, as any application does. */
#ifndef FOVEA_CLI_CLI_H
#define FOVEA_CLI_CLI_H

#include <fovea/catalog.h>
#include <fovea/fovea.h>

#include <glib.h>

enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1, /* a stream or an input failed */
    EXIT_WRONG = 2,  /* the command line or the pipeline file is wrong, and nothing was started */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_catalog, fv_catalog_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_pipeline, fv_pipeline_unref)

struct command {
    int rank; /* its place in the help */
    const char *name;
    const char *arguments;
    const char *summary;
    int (*run)(const struct command *command, char **arguments);
};

/* One of these a file. The linker gathers them for main.c. */
#define COMMAND(...)                                                                               \
    static const struct command this_command = {__VA_ARGS__};                                      \
    __attribute__((used, section("commands"))) static const struct command *const listed_command = \
        &this_command

/* arguments.c: each returns NULL once it has told the user what is wrong. */

/* Reads `options`, which may be NULL, and gives the other arguments. */
GStrv parse_arguments(const struct command *command, char **arguments, const GOptionEntry *options,
                      size_t least, size_t most);

/* Reads "FILE [INPUT...]", --set and --device as well, and loads the pipeline. */
fv_pipeline *load_pipeline(const struct command *command, char **arguments,
                           const GOptionEntry *options, bool check_only);

/* Says how the command is used, and returns EXIT_WRONG. */
int usage_error(const struct command *command, const char *problem);

/* console.c: standard error, where messages scroll above one line of progress. */
void console_start(void);
void console_be_verbose(void);
void console_say(const char *format, ...) FV_PRINTF(1);

/* Shown only on a terminal, and not during a download. NULL takes it away. */
void console_show_progress(const char *line);

/* "[=====>    ]  52%" */
char *console_bar(int64_t done, int64_t total);

#endif
