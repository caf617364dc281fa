/* What core knows of a running step's files, and keeps for it from one run to the next. */
#ifndef FOVEA_GRAPH_LEDGER_H
#define FOVEA_GRAPH_LEDGER_H

#include <fovea/plugin.h>

#include <glib.h>

/* Under the node's lock while the step runs. The arrays and sets own their text. */
struct fv_ledger {
    GPtrArray *files; /* a source's; NULL until they have been looked for */
    guint next_file;
    int64_t first_frame; /* the number of files[0] */

    char *part_folder;   /* where outputs go instead, or NULL */
    char *latest;        /* the last output path that it was given, or NULL */
    GHashTable *begun;   /* the growing files that hold results of this job */
    GPtrArray *recalled; /* the notes of earlier runs */

    /* Since the last checkpoint. NULL unless a journal wants them. */
    GHashTable *grown, *folders;
    GPtrArray *notes;
};

void fv_ledger_init(struct fv_ledger *ledger);
void fv_ledger_clear(struct fv_ledger *ledger);

/* A set that owns its text. */
GHashTable *fv_text_set_new(void);

/* Has the plugin look for its files, unless they are known. */
FV_MUST_CHECK fv_status fv_node_find_files(fv_node *node);

#endif
