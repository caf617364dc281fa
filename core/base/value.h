/* The values of a YAML file, each with its place. They never change, and live in an arena. */
#ifndef FOVEA_BASE_VALUE_H
#define FOVEA_BASE_VALUE_H

#include "base/report.h"

typedef enum fv_value_kind {
    FV_VALUE_NULL,
    FV_VALUE_TEXT, /* numbers and booleans too: whoever reads a value gives it its type */
    FV_VALUE_LIST,
    FV_VALUE_MAP,
    FV_VALUE_UNKNOWN, /* already reported as missing or wrong, so say no more about it */
} fv_value_kind;

typedef struct fv_value {
    fv_value_kind kind;
    fv_place place;
    const char *folder; /* that a relative path starts from; NULL for the working one */
    const char *text;
    const char *launch_text; /* `text` with what was filled in escaped for GStreamer, or NULL */
    const char *param;       /* the param whose default it comes from, or NULL */
    bool filled_in;          /* it came from a param or the like, wholly or in part */
    bool expanded;           /* any "${" left in it is plain text */
    size_t count;
    const struct fv_value **keys; /* of a map; all are text */
    const struct fv_value **items;
} fv_value;

/* A value with room for `count` items, from the same place and folder as `origin`. */
fv_value *fv_value_new(fv_arena *arena, fv_value_kind kind, const fv_value *origin, size_t count);

/* `text` must last as long as the arena. */
fv_value *fv_value_new_text(fv_arena *arena, const fv_value *origin, const char *text);

/* NULL if `map` is NULL, is no map or lacks the key. */
const fv_value *fv_value_get(const fv_value *map, const char *key);

/* True for NULL, null and empty text, which all mean "not given". */
bool fv_value_is_blank(const fv_value *value);

/* The entries of `over`, then those of `under` with other keys. Either may be NULL or null. */
const fv_value *fv_value_overlay(fv_arena *arena, const fv_value *under, const fv_value *over);

/* A text value as a path that can be opened from the working folder. */
const char *fv_value_path(fv_arena *arena, const fv_value *value);

bool fv_is_url(const char *text);

/* Whether the value is of `kind`. If not, reports that `name` must be `expected`. */
bool fv_value_expect(fv_report *report, const fv_value *value, fv_value_kind kind, const char *name,
                     const char *expected);

/* Reports each key of `map` that is not among `known`, as a `noun` that `owner` lacks. */
void fv_value_check_keys(fv_report *report, const fv_value *map, const GPtrArray *known,
                         const char *owner, const char *noun);

/* The words of a NULL-ended list, which may itself be NULL. */
GPtrArray *fv_words(const char *const *words);

#endif
