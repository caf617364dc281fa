/* Jansson, as the measuring commands use it. */
#ifndef FOVEA_CLI_MEASURE_JSON_H
#define FOVEA_CLI_MEASURE_JSON_H

#include <glib.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A file's name need not be UTF-8. */
static inline json_t *json_of_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static inline json_t *json_of_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static inline void json_print_line(const json_t *value)
{
    json_dumpf(value, stdout, JSON_COMPACT | JSON_REAL_PRECISION(8));
    putchar('\n');
}

#endif
