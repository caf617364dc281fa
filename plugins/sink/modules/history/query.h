/* A request's parameters, and the series that they select. */
#ifndef FOVEA_HISTORY_QUERY_H
#define FOVEA_HISTORY_QUERY_H

#include "calendar.h"
#include "schema.h"

#include <jansson.h>

#define QUERY_FILTERS "stream", "type", "name", "label", "direction"
#define QUERY_RANGE "from", "to", "zone"

typedef struct history_query {
    const char *const *given; /* names and values in turn */
    GTimeZone *zone;
    int64_t from, to; /* -1 if it is not given */
} history_query;

struct series {
    int64_t id;
    char *keys[KEY_COUNT];
};

/* FV_INVALID for a parameter that is not `known`. One with an empty value counts as not given. */
FV_MUST_CHECK fv_status query_read(history_query *self, const char *const *given,
                                   const char *const *known);
void query_clear(history_query *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(history_query, query_clear)

/* NULL if it is absent or empty. */
const char *query_value(const history_query *self, const char *name);

/* Fills in what is not given: `to` is the end of today, and `from` the start of `to`'s day. */
FV_MUST_CHECK fv_status query_default_to_day(history_query *self);

/* The series of events, or of heat maps, that pass the filters, in the order of their keys. */
GArray *query_find_series(const history_query *self, struct database *database, bool heat);

/* Text from the database, which may have been edited. NULL for "". */
json_t *stored_text(const char *text);

#endif
