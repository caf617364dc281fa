/* One way to run a pipeline, and the command line that gives several to set side by side. */
#ifndef FOVEA_CLI_MEASURE_VARIANT_H
#define FOVEA_CLI_MEASURE_VARIANT_H

#include "cli.h"

struct variant {
    char *file;
    GPtrArray *settings; /* "NAME=VALUE"; the last of a name counts */
    char *device;        /* NULL for the file's choice */
    char *stream;        /* NULL for the first */
    GString *changes;    /* how it differs from the one that it was made from, with no password */
};

/* A copy to make changes to. */
struct variant *variant_derive(const struct variant *base);
void variant_free(struct variant *variant);
typedef struct variant variant_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(variant_t, variant_free)

void variant_set(struct variant *variant, const char *setting);

/* Its changes, or else its file. */
const char *variant_label(const struct variant *variant);

/* Reads FILE and from `least` to `most` further arguments, which go to `*rest`. The first variant
 * is FILE with --set, --settings, --device and --stream, and each --versus starts another from it.
 * NULL once it has told the user what is wrong. */
GPtrArray *parse_variants(const struct command *command, char **arguments,
                          const GOptionEntry *options, size_t least, size_t most, GStrv *rest);

#endif
