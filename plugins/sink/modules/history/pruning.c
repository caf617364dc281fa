#include "pruning.h"

#include "common/disk.h"
#include "media.h"
#include "schema.h"

#include <fovea/base.h>

enum {
    ROWS_AT_ONCE = 2000, /* so that new events wait only briefly */
    FILES_AT_ONCE = 100,
    EVENT_BYTES = 256, /* about */
    COUNT_DAYS = 731,  /* counts are small, and are compared with last year's */
    ABANDONED_SECONDS = 20,
    /* A disk that something else has filled must not cost any history. */
    LOW_DISK_SLACK_BYTES = 32 << 20,
};

static int64_t row_bytes(struct database *database)
{
    return (database_run(database, "PRAGMA page_count", "") -
            database_run(database, "PRAGMA freelist_count", "")) *
           database_run(database, "PRAGMA page_size", "");
}

static int64_t file_bytes(struct database *database, bool batch)
{
    return database_run(database, "SELECT total(bytes) FROM files WHERE batch = ?", "i",
                        (int64_t)batch);
}

int64_t pruning_total_bytes(struct database *database)
{
    return row_bytes(database) + file_bytes(database, false) + file_bytes(database, true);
}

static int changes(const struct database *database)
{
    return database->fault ? 0 : sqlite3_changes(database->handle);
}

/* A clip that a crash left is as whole as it will be. */
static void measure_growing_files(struct database *database, const char *folder, int64_t now)
{
    sqlite3_stmt *row = database_query(
        database, "SELECT id, name, time FROM files WHERE batch IN (0, 1) AND growing = 1", "");
    while (database_next(database, row)) {
        struct stat about = {.st_mtime = sqlite3_column_int64(row, 2) / 1000};
        media_examine(folder, column_text(row, 1), &about);
        database_run(database,
                     "UPDATE files SET bytes = ?1, growing = ?2"
                     " WHERE id = ?3 AND (bytes, growing) <> (?1, ?2)",
                     "iii", (int64_t)about.st_size,
                     (int64_t)(now / 1000 - about.st_mtime < ABANDONED_SECONDS),
                     (int64_t)sqlite3_column_int64(row, 0));
    }
}

/* The oldest from before a time, until `wanted` bytes are free. */
static int delete_files(struct database *database, const char *folder, int64_t before,
                        double wanted)
{
    sqlite3_stmt *row = database_query(database,
                                       "SELECT id, name, bytes FROM files WHERE batch = 0"
                                       " AND growing = 0 AND time < ? ORDER BY time LIMIT ?",
                                       "ii", before, (int64_t)FILES_AT_ONCE);
    int count = 0;
    for (; wanted > 0 && database_next(database, row); count++) {
        wanted -= sqlite3_column_double(row, 2);
        media_delete(folder, column_text(row, 1), sqlite3_column_int64(row, 2));
        database_run(database, "DELETE FROM files WHERE id = ?", "i",
                     (int64_t)sqlite3_column_int64(row, 0));
    }
    return count;
}

static int delete_heat(struct database *database, int64_t before)
{
    database_run(database,
                 "DELETE FROM heat WHERE rowid IN (SELECT heat.rowid FROM series CROSS JOIN heat"
                 " ON series = id WHERE type = '' AND NOT batch AND quarter < ? LIMIT ?)",
                 "ii", before / QUARTER_MILLISECONDS, (int64_t)ROWS_AT_ONCE);
    return changes(database);
}

static int delete_counts(struct database *database, int64_t before_day)
{
    database_run(database,
                 "DELETE FROM counts WHERE series IN (SELECT id FROM series WHERE NOT batch)"
                 " AND day < ?",
                 "i", before_day);
    return changes(database);
}

static int64_t age_cutoff(const struct pruning *self, int64_t now)
{
    return (int64_t)fmax((double)now - self->max_age * 1000, 0);
}

static int64_t first_counted_day(const struct pruning *self, int64_t now)
{
    return MIN(now / DAY_MILLISECONDS - COUNT_DAYS, age_cutoff(self, now) / DAY_MILLISECONDS);
}

/* Whether anything was too old at that time. */
static bool has_expired(const struct pruning *self, struct database *database, int64_t time)
{
    const int64_t before = age_cutoff(self, time);
    return self->max_age > 0 &&
           database_run(
               database,
               "SELECT EXISTS (SELECT 1 FROM files WHERE batch = 0 AND growing = 0"
               "  AND time < ?1)"
               " OR EXISTS (SELECT 1 FROM series WHERE NOT batch AND ("
               "  EXISTS (SELECT 1 FROM events WHERE series = series.id AND time < ?1)"
               "  OR EXISTS (SELECT 1 FROM heat WHERE series = series.id AND quarter < ?2)"
               "  OR EXISTS (SELECT 1 FROM counts WHERE series = series.id AND day < ?3)))",
               "iii", before, before / QUARTER_MILLISECONDS, first_counted_day(self, time));
}

static bool limit_age(struct pruning *self, struct database *database, const char *folder,
                      int64_t now)
{
    const int64_t before = age_cutoff(self, now), day = now / DAY_MILLISECONDS;
    const int files = delete_files(database, folder, before, INFINITY);
    const int quarters = delete_heat(database, before);
    database_run(database,
                 "DELETE FROM events WHERE id IN (SELECT events.id FROM series CROSS JOIN events"
                 " ON series = series.id WHERE NOT batch AND time < ? LIMIT ?)",
                 "ii", before, (int64_t)ROWS_AT_ONCE);
    if (changes(database) == ROWS_AT_ONCE || quarters == ROWS_AT_ONCE || files == FILES_AT_ONCE)
        return true;
    if (self->swept_day == day)
        return false;
    self->swept_day = day;
    delete_counts(database, first_counted_day(self, now));
    database_run(
        database,
        "DELETE FROM series WHERE NOT EXISTS (SELECT 1 FROM counts WHERE series = series.id)"
        " AND NOT EXISTS (SELECT 1 FROM heat WHERE series = series.id)"
        " AND NOT EXISTS (SELECT 1 FROM events WHERE series = series.id)",
        "");
    return false;
}

/* The oldest events, with the files and heat of their time; and counts only when nothing else is
 * left. False if there was nothing to delete. */
static bool delete_oldest_rows(struct database *database, const char *folder, int64_t now,
                               double wanted)
{
    const int64_t last = database_run(
        database,
        "DELETE FROM events WHERE id IN (SELECT events.id FROM events CROSS JOIN series"
        " ON series = series.id WHERE NOT batch ORDER BY events.id LIMIT ?) RETURNING time",
        "i", (int64_t)MIN(wanted / EVENT_BYTES + 1, ROWS_AT_ONCE));
    if (changes(database)) {
        /* A wrong clock may have dated that event after all the others. */
        const int64_t before =
            database_run(database,
                         "SELECT min(?1, coalesce(min((SELECT min(time) FROM events"
                         " WHERE series = series.id)), ?1)) FROM series WHERE NOT batch",
                         "i", MIN(last, now));
        delete_files(database, folder, before, INFINITY);
        delete_heat(database, before);
        return true;
    }
    const int64_t quarter = database_run(
        database, "SELECT min(quarter) FROM heat JOIN series ON series = id WHERE NOT batch", "");
    if (delete_heat(database, MIN((quarter + 1) * QUARTER_MILLISECONDS, now)))
        return true;
    const int64_t day = database_run(
        database, "SELECT min(day) FROM counts JOIN series ON series = id WHERE NOT batch", "");
    return delete_counts(database, MIN(day + 1, now / DAY_MILLISECONDS));
}

static double size_limit(struct pruning *self, const char *folder, double bytes)
{
    if (!self->max_bytes)
        return INFINITY;
    /* Twice the reserve, so that the slack is not granted anew each time that some is freed. */
    const double left = disk_reserve_left(folder);
    if (left > 2)
        self->low_disk_bytes = 0;
    if (left < 1 && !self->low_disk_bytes) {
        self->low_disk_bytes = bytes + LOW_DISK_SLACK_BYTES;
        fv_log(FV_LOG_WARNING,
               "history: the disk of %s is nearly full, so past %.0f MB the oldest history will "
               "make room for the new",
               folder, self->low_disk_bytes / 1e6);
    }
    return fmin(fmax(self->max_bytes, self->grace.held_bytes),
                self->low_disk_bytes ? self->low_disk_bytes : INFINITY);
}

static double prunable_row_bytes(struct database *database)
{
    return (double)(row_bytes(database) -
                    database_run(database, "SELECT total(batch_bytes) FROM series", ""));
}

static bool limit_size(struct pruning *self, struct database *database, const char *folder,
                       int64_t now)
{
    const double files = (double)file_bytes(database, false);
    const double rows = prunable_row_bytes(database);
    if (database->fault)
        return false;
    const double limit = size_limit(self, folder, files + rows), excess = files + rows - limit;
    if (excess <= 0)
        return false;
    if (!self->told_of_size)
        fv_log(FV_LOG_INFO, "history: %s has reached %g MB, so its oldest is deleted from now on",
               folder, limit / 1e6);
    self->told_of_size = true;
    /* From the larger part, so that clips never crowd out the events, nor these the clips. */
    if (files > rows)
        return delete_files(database, folder, INT64_MAX, excess);
    return delete_oldest_rows(database, folder, now, excess) ||
           delete_files(database, folder, INT64_MAX, excess);
}

double pruning_read_limit(struct database *database, const char *name)
{
    sqlite3_stmt *row =
        database_query(database, "SELECT value FROM limits WHERE name = ?", "t", name);
    double value = 0;
    while (database_next(database, row))
        value = sqlite3_column_double(row, 0);
    return CLAMP(value, 0, 1e18);
}

static void write_limit(struct database *database, const char *name, double value)
{
    if (!isnan(value) && value != pruning_read_limit(database, name))
        database_run(database, "REPLACE INTO limits VALUES (?, ?)", "td", name, value);
}

/* They are stored, so that a run which forgets to give them does not delete what it was to keep. */
static void settle_limits(struct pruning *self, struct database *database)
{
    if (self->serves)
        write_limit(database, "served", 1);
    if (self->serves || !pruning_read_limit(database, "served")) {
        write_limit(database, "seconds", self->given_age);
        write_limit(database, "bytes", self->given_bytes);
    }
    self->max_age = pruning_read_limit(database, "seconds");
    self->max_bytes = pruning_read_limit(database, "bytes");
}

static bool must_wait(struct pruning *self, struct database *database, const char *folder,
                      int64_t now)
{
    const bool overdue = has_expired(self, database, now - (int64_t)GRACE_SECONDS * 1000);
    const double bytes = (double)file_bytes(database, false) + prunable_row_bytes(database);
    self->grace.since = pruning_read_limit(database, "waiting");
    if (database->fault)
        return true;
    const bool waits =
        grace_holds(&self->grace, overdue, bytes, self->max_bytes, (double)now / 1000);
    write_limit(database, "waiting", self->grace.since);
    if (waits && !self->told_of_grace)
        fv_log(FV_LOG_WARNING, "history: " GRACE_WARNING, folder);
    self->told_of_grace = waits;
    return waits;
}

bool pruning_advance(struct pruning *self, struct database *database, const char *folder)
{
    const int64_t now = g_get_real_time() / 1000;
    database_script(database, "BEGIN IMMEDIATE");
    settle_limits(self, database);
    measure_growing_files(database, folder, now);
    const bool waits = must_wait(self, database, folder, now);
    bool more = (self->max_age > 0 && !waits && limit_age(self, database, folder, now)) ||
                limit_size(self, database, folder, now);
    /* New rows reuse free pages, so only many are worth giving back. */
    if (!more && database_run(database, "PRAGMA freelist_count", "") >
                     database_run(database, "PRAGMA page_count", "") / 8 + 64) {
        const int64_t before = database_run(database, "PRAGMA page_count", "");
        database_script(database, "PRAGMA incremental_vacuum(256)");
        more = database_run(database, "PRAGMA page_count", "") < before;
    }
    return database_commit(database) && more;
}
