/* Filling a struct from a YAML map, as a table of properties says. */
#ifndef FOVEA_BASE_PROPERTIES_H
#define FOVEA_BASE_PROPERTIES_H

#include "base/value.h"

#include <fovea/property.h>

/* The field of `state` that a row points at. */
#define FV_FIELD(type, state, property) (*(type *)((char *)(state) + (property)->offset))

/* Reports the keys of `map` that are neither in the table nor in the NULL-ended `other_keys`. */
void fv_properties_check_keys(fv_report *report, const fv_property_list *table, const fv_value *map,
                              const char *owner, const char *const *other_keys);

/* Fills `state` from `map`, which may be NULL, and from the defaults. A missing property is blamed
 * on `place`. True if every field now has its true value. Models are left to the caller. */
bool fv_properties_read(fv_report *report, const fv_property_list *table, const fv_value *map,
                        const char *owner, fv_place place, void *state);

/* Copies the fields of the table, less any model, from one state to another. */
void fv_properties_copy(const fv_property_list *table, const void *from, void *to);

/* Reads true, yes, on or 1 and their opposites. */
bool fv_parse_bool(const char *text, bool *value);

#endif
