/* Reading mxVision's settings, which are all text, and building native values. */
#ifndef FOVEA_MXVISION_VALUES_H
#define FOVEA_MXVISION_VALUES_H

#include "base/value.h"

/* A map of settings from a pipeline, a .cfg or an AIPP file. The map may be NULL. A getter reports
 * a bad value at its place, and then gives the default. */
struct mx_settings {
    fv_report *report;
    const fv_value *map;
};

/* NULL if it is absent or empty. */
const fv_value *mx_get(struct mx_settings settings, const char *key);

double mx_number(struct mx_settings settings, const char *key, double usual, double least,
                 double most);
int32_t mx_whole(struct mx_settings settings, const char *key, int32_t usual, int32_t least,
                 int32_t most);
bool mx_flag(struct mx_settings settings, const char *key, bool usual);

/* The index among the values that Fovea can honour, of which the first is the default. */
int32_t mx_choice(struct mx_settings settings, const char *key, const char *const *choices);

/* The trimmed parts of a text, as a list; an empty one for NULL. */
const fv_value *mx_split(fv_arena *arena, const fv_value *text, const char *separator);

/* Reads a list of exactly `count` numbers, and leaves `numbers` alone if it is absent. */
void mx_numbers(struct mx_settings settings, const char *key, double *numbers, size_t count,
                double least, double most);

/* New values take the place of `origin`. Their text is never searched for params. */
fv_value *mx_new(fv_arena *arena, fv_value_kind kind, const fv_value *origin);
const fv_value *mx_text(fv_arena *arena, const fv_value *origin, const char *text);
const fv_value *mx_real(fv_arena *arena, const fv_value *origin, double number);

/* One number if they are all the same, else a list. */
const fv_value *mx_reals(fv_arena *arena, const fv_value *origin, const double *numbers,
                         size_t count);

/* These take only what mx_new() made. A key that is there already gets the new value. */
void mx_append(fv_arena *arena, fv_value *list, const fv_value *item);
void mx_put(fv_arena *arena, fv_value *map, const char *key, const fv_value *item);
void mx_put_text(fv_arena *arena, fv_value *map, const char *key, const char *text);
void mx_put_number(fv_arena *arena, fv_value *map, const char *key, double number);

#endif
