/* Each step's output as files: PNG, NumPy's .npy and JSON. */
#ifndef FOVEA_CLI_MEASURE_DUMP_H
#define FOVEA_CLI_MEASURE_DUMP_H

#include "cli.h"

struct dump_options {
    char *folder;
    int frames;
};

// clang-format off
#define DUMP_DEFAULTS {.frames = 10}
#define DUMP_OPTION_ENTRIES(options)                                                               \
    {"dump", 0, 0, G_OPTION_ARG_FILENAME, &(options).folder,                                       \
     "Write each step's output there, as PNG, .npy and JSON", "FOLDER"},                           \
    {"dump-frames", 0, 0, G_OPTION_ARG_INT, &(options).frames,                                     \
     "Dump this many frames, or 0 for all; 10 by default", "COUNT"}
// clang-format on

/* For one stream, whose files go under `name` in the folder. */
struct dump;

fv_status dump_new(const struct dump_options *options, const char *name, size_t step_count,
                   struct dump **result);

/* To be called with every report. */
void dump_step(struct dump *dump, const fv_step_report *report);

/* Frees it. False if a file could not be written, which has been logged. It takes NULL. */
bool dump_finish(struct dump *dump);

#endif
