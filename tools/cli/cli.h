/* The fovea command. It uses only what the library exports. */
#ifndef FOVEA_CLI_CLI_H
#define FOVEA_CLI_CLI_H

#include <fovea-private/graph.h>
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

/* The linker gathers these for main.c. */
#define COMMAND(...)                                                                               \
    __attribute__((used, section("commands"))) static const struct command *const G_PASTE(         \
        command_, __LINE__) = &(const struct command)                                              \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

/* arguments.c: each returns NULL once it has told the user what is wrong. */

/* Reads `options`, which may be NULL, and gives the other arguments. */
GStrv parse_arguments(const struct command *command, char **arguments, const GOptionEntry *options,
                      size_t least, size_t most);

/* For mxVision's files: the rows that fill two lists for fv_load_options. */
#define MODEL_OPTION_ENTRIES(models, aipp_files)                                                   \
    {"model",                                                                                      \
     0,                                                                                            \
     0,                                                                                            \
     G_OPTION_ARG_FILENAME_ARRAY,                                                                  \
     &(models),                                                                                    \
     "The ONNX file or card that stands for an mxVision file's .om",                               \
     "[NAME=]MODEL"},                                                                              \
    {                                                                                              \
        "aipp", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(aipp_files),                                  \
            "The AIPP file that went into that .om", "[NAME=]FILE"                                 \
    }

/* Reads "FILE [INPUT...]", --set, --settings and --device as well, and loads the pipeline. If
 * `options` has a flag "no-models", that counts too. */
fv_pipeline *load_pipeline(const struct command *command, char **arguments,
                           const GOptionEntry *options, bool check_only);

/* Adds the lines of a file of settings, which are as --set takes them. False if it has told the
 * user what is wrong. */
bool read_settings_file(const char *path, GPtrArray *settings);

/* Says how the command is used, and returns EXIT_WRONG. */
int usage_error(const struct command *command, const char *problem);

/* process.c */

/* Each stream takes several descriptors, and the usual limit is 1024. */
void process_allow_more_files(void);

/* From here on Ctrl-C, SIGTERM, SIGHUP and the like only make process_interrupted() true, unless
 * the process is still there 3 seconds after the first; and a plugin that crashes is named. */
void process_prepare(void);
bool process_interrupted(void);

/* After process_prepare(). The second waits: true at SIGHUP, false at an interruption. */
void process_reload_on_hangup(void);
bool process_wait_for_reload(void);

/* For work that was cut short: 128 and the signal's number, as a shell gives it. */
int process_interrupted_code(void);

/* Says why the last call failed, and gives the exit code for its status. */
int process_fail(fv_status status);

/* files.c */

/* A text file as UTF-8 with LF line ends, however it was saved. */
fv_status read_text_file(const char *path, size_t most_bytes, char **text);

/* Makes the folders of `path`, and refuses it if a file is there that does not start with
 * `signature`: a slip of the hand must not replace an input. */
fv_status claim_output_file(const char *path, const char *signature);

fv_status write_whole_file(const char *path, const void *bytes, size_t size);

/* data_folder.c */

/* Makes a server's folder, and locks it against other servers. `*path` is that of --data or NULL,
 * and becomes the absolute path. With neither --data nor a fixed port, the folder starts empty. */
fv_status data_folder_take(const char *host, int port, char **path);
void data_folder_empty(const char *path);

/* console.c: standard error, where messages scroll above one line of progress. */
void console_start(void);
void console_be_verbose(void);

/* One line, whatever names are in it; only a quoted fv_error_message() keeps its own lines. */
void console_say(const char *format, ...) FV_PRINTF(1);
void console_say_lines(const char *text);

/* File names and labels must not be able to drive the terminal. Changes `text` and returns it. */
char *console_disarm(char *text);

/* Shown only on a terminal, and not during a download. NULL takes it away. */
void console_show_progress(const char *line);

/* "[=====>    ]  52%" */
char *console_bar(int64_t done, int64_t total);

#endif
