/* Which of a dataset's classes a pipeline's label stands for. */
#ifndef FOVEA_CLI_MEASURE_NAMING_H
#define FOVEA_CLI_MEASURE_NAMING_H

#include "measure/dataset.h"

struct naming {
    const dataset_t *dataset;
    GHashTable *classes; /* from a folded name to its index and one */
    bool *scored;        /* by class */
};
typedef struct naming naming_t;

/* `matches` are "LABEL=CLASS", and may be NULL. No class is scored yet. Clear it even if it fails.
 */
fv_status naming_init(struct naming *naming, const dataset_t *dataset, GStrv matches);
void naming_clear(struct naming *naming);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(naming_t, naming_clear)

fv_status naming_mark_scored(const struct naming *naming, const GPtrArray *chosen);

/* Its index, or -1. */
int class_named(const struct naming *naming, const char *name);

/* Whether they differ only in case, or in spaces, `_` and `-`. */
bool names_agree(const char *first, const char *second);

/* For messages: the first few, in quotes. */
char *list_names(const GPtrArray *names);

#endif
