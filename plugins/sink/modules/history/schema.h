/* The tables of history.db, and the layout of their blobs. Times are milliseconds since 1970. */
#ifndef FOVEA_HISTORY_SCHEMA_H
#define FOVEA_HISTORY_SCHEMA_H

#include "database.h"

#include <string.h>

/* Every time zone's offset is a whole number of quarters, so each can add up its own hours. */
#define QUARTER_MILLISECONDS INT64_C(900000)
#define DAY_MILLISECONDS INT64_C(86400000)

enum {
    QUARTERS_A_DAY = 96,
    HEAT_COLUMNS = 64,
    HEAT_ROWS = 36,
    HEAT_CELLS = HEAT_COLUMNS * HEAT_ROWS,
};

/* What sets a series apart. Each is "" if it is absent, as the type of a heat map's series is. */
enum series_key {
    KEY_STREAM,
    KEY_TYPE,
    KEY_NAME,
    KEY_LABEL,
    KEY_DIRECTION,
    KEY_COUNT,
};

extern const char *const series_keys[KEY_COUNT + 1];

/* Creates the tables, or migrates them. A database that is newer, damaged or another program's is
 * refused before anything is written. */
void schema_prepare(struct database *database);

/* A tally is a sparse array of sums: entries of a 16-bit index and a 32-bit sum, little-endian. It
 * holds a day's counts by quarter, or a quarter's milliseconds by cell of the heat map. */
enum {
    TALLY_ENTRY_BYTES = 6,
};

GBytes *tally_pack(const int64_t *sums, size_t count);

/* Calls `add` with each entry of a column whose index is under `count`. */
static inline void tally_each(sqlite3_stmt *row, int column, size_t count,
                              void (*add)(void *user, size_t index, uint32_t sum), void *user)
{
    const uint8_t *entry = sqlite3_column_blob(row, column);
    for (int left = sqlite3_column_bytes(row, column) / TALLY_ENTRY_BYTES; left > 0; left--) {
        const size_t index = entry[0] | (size_t)entry[1] << 8;
        uint32_t sum;
        memcpy(&sum, entry + 2, sizeof sum);
        if (index < count)
            add(user, index, GUINT32_FROM_LE(sum));
        entry += TALLY_ENTRY_BYTES;
    }
}

/* For tally_each(), with an array of int64_t. */
static inline void tally_add(void *sums, size_t index, uint32_t sum)
{
    ((int64_t *)sums)[index] += sum;
}

#endif
