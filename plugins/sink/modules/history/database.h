/* One thread's connection to history.db. Its first error sticks, and makes later statements do
 * nothing, so that a run of them is checked once, at its end. */
#ifndef FOVEA_HISTORY_DATABASE_H
#define FOVEA_HISTORY_DATABASE_H

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#define DATABASE_NAME "history.db"

enum database_fault {
    DATABASE_SOUND,
    DATABASE_BUSY,
    DATABASE_FAILING, /* for a reason that may pass, such as a full disk */
    DATABASE_REFUSED, /* it is damaged, newer or another program's, and must not be written to */
};

struct database {
    sqlite3 *handle;
    GHashTable *statements; /* by the address of their text */
    enum database_fault fault;
    char *error; /* for the user */
};

/* It has to be closed even if it has a fault. */
void database_open(struct database *self, const char *folder, bool writes);
void database_close(struct database *self);

void database_fail(struct database *self, enum database_fault fault, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void database_fail_as_damaged(struct database *self, const char *cause);

/* Runs statements that take no values. */
void database_script(struct database *self, const char *script);

/* Commits; or after a fault, which it keeps, rolls back. False then. */
bool database_commit(struct database *self);
void database_clear_fault(struct database *self);

/* `text` is a constant. `types` has a letter for each value: i for an int64_t, d for a double,
 * t for text or NULL, b for GBytes. They must outlast the rows. */
sqlite3_stmt *database_query(struct database *self, const char *text, const char *types, ...);

/* Moves to the next row. A query may be left before its last. */
bool database_next(struct database *self, sqlite3_stmt *query);

/* Runs the query to its end, and gives the first number of its last row, or 0. */
int64_t database_finish(struct database *self, sqlite3_stmt *query);
#define database_run(self, ...) database_finish(self, database_query(self, __VA_ARGS__))

/* "" for NULL. */
static inline const char *column_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

#endif
