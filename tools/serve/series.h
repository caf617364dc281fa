/* What a stream's lines, zones, alerts and bays have counted, for the metrics. Safe from any
 * thread. */
#ifndef FOVEA_SERVE_SERIES_H
#define FOVEA_SERVE_SERIES_H

#include "context.h"

struct series_kind {
    const char *metric, *help;
    const char *type;  /* of the events that it follows */
    const char *part;  /* the key in their data that tells its series apart, or NULL */
    const char *value; /* the key in their data that a gauge shows; NULL for a counter */
};

/* It ends with one that has no `metric`. */
extern const struct series_kind series_kinds[];

struct series {
    const struct series_kind *kind;
    char *name, *part, *label; /* empty if it has none */
    double value;
};

struct series_set *series_set_new(void);
struct series_set *series_set_ref(struct series_set *self);
void series_set_unref(struct series_set *self);

/* At the start and after an edit: adds the series that the steps declare, with counters at 0, and
 * drops those of lines and zones that are gone. */
void series_set_declare(struct series_set *self, const fv_pipeline *pipeline, size_t stream);

void series_set_note(struct series_set *self, const fv_event *event);

/* Leaves out gauges that are unknown. */
void series_set_visit(struct series_set *self, const struct series_kind *kind,
                      void (*visit)(const struct series *series, void *user), void *user);

#endif
