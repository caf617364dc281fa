/* Cells of a table that spreadsheets open. */
#ifndef FOVEA_COMMON_CSV_H
#define FOVEA_COMMON_CSV_H

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Adds the cell, and a comma after it. */
static inline void csv_add_text(GString *row, const char *text)
{
    /* A spreadsheet would run what starts like a formula. */
    const bool risky = *text && strchr("=+-@\t\r", *text);
    const bool quoted = risky || strpbrk(text, ",;\"\r\n");
    g_string_append(row, quoted ? "\"" : "");
    g_string_append(row, risky ? "'" : "");
    for (; *text; text++)
        g_string_append_len(row, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    g_string_append(row, quoted ? "\"," : ",");
}

#endif
