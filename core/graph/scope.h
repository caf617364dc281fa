/* Filling in ${name}, ${env:NAME}, ${file:PATH} and ${stream}. */
#ifndef FOVEA_GRAPH_SCOPE_H
#define FOVEA_GRAPH_SCOPE_H

#include "graph/overrides.h"

#include <fovea-private/edits.h>

/* Where a param's value is looked for, in order. Each is a map, or NULL. */
enum fv_layer {
    FV_LAYER_ENTRY,     /* the stream's entry under `each` */
    FV_LAYER_INPUT,     /* one of the command's inputs */
    FV_LAYER_SETTINGS,  /* --set, in which only ${stream} is filled in */
    FV_LAYER_UNTRUSTED, /* untrusted settings, in which nothing is */
    FV_LAYER_DEFAULTS,  /* the file's `params` */
    FV_LAYER_COUNT,
};

typedef struct fv_scope {
    fv_report *report;
    const fv_value *layers[FV_LAYER_COUNT];
    fv_overrides *overrides;
    const fv_patch *patch; /* or NULL */
    const char *stream;    /* NULL outside any stream */
    bool allow_unset;
    bool validated; /* untrusted.c has seen where FV_LAYER_UNTRUSTED goes; until then it is refused
                     */
    bool *used_stream; /* if not NULL, set when ${stream} is filled in */
    GHashTable *used;  /* if not NULL, gathers the values of the params that are looked up */
    int depth;
} fv_scope;

/* The value with everything in it filled in; NULL for NULL. What can't be becomes unknown. */
const fv_value *fv_scope_expand(fv_scope *scope, const fv_value *value);

/* Whether the pipeline is past its limit on size, so that nothing more is filled in. */
bool fv_scope_is_spent(const fv_scope *scope);

/* Expands it, but a list or a map written out in the file is left for its parts to be expanded
 * later, so that nothing is asked of the parts that turn out to be disabled. */
const fv_value *fv_scope_open(fv_scope *scope, const fv_value *value);

/* The expanded value of a key of `map`; NULL if that is absent or blank, or, reported, not text. */
const fv_value *fv_scope_text(fv_scope *scope, const fv_value *map, const char *key);

/* Reads the key `enabled` of a step's or a stream's map. */
bool fv_scope_enabled(fv_scope *scope, const fv_value *map);

/* The set of the values of the params that expanding `value` would read. It reports nothing. */
GHashTable *fv_scope_params_used(fv_scope scope, const fv_value *value);

/* The keys of these maps, any of which may be NULL. */
GPtrArray *fv_param_names(const fv_value *const *layers, size_t count);

#endif
