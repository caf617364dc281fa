#include "schema.h"

enum {
    APPLICATION_ID = 0x466f7665,  /* "Fove" */
    MAX_CHECKED_BYTES = 32 << 20, /* damage in a larger database is found when it is met */
};

const char *const series_keys[] = {"stream", "type", "name", "label", "direction", NULL};

/* Each takes a database to the next version. One that has been released never changes. */
static const char *const migrations[] = {
    /* `batch` marks the results of jobs on files, and `batch_bytes` is about what they take.
     * `input` stands for the files that a served stream read, and is "" for any other. */
    "CREATE TABLE series (id INTEGER PRIMARY KEY, stream TEXT NOT NULL, type TEXT NOT NULL,"
    " name TEXT NOT NULL, label TEXT NOT NULL, direction TEXT NOT NULL, batch INTEGER NOT NULL,"
    " batch_bytes INTEGER NOT NULL DEFAULT 0, input TEXT NOT NULL DEFAULT '',"
    " UNIQUE (stream, type, name, label, direction, batch, input));"
    "CREATE TABLE events (id INTEGER PRIMARY KEY AUTOINCREMENT, series INTEGER NOT NULL,"
    " time INTEGER NOT NULL, frame INTEGER, json TEXT NOT NULL,"
    " snapshot INTEGER, thumbnail INTEGER, clip INTEGER, clip_offset REAL);"
    "CREATE INDEX events_by_series ON events (series, time);"
    "CREATE TABLE counts (series INTEGER NOT NULL, day INTEGER NOT NULL, tally BLOB NOT NULL,"
    " PRIMARY KEY (series, day)) WITHOUT ROWID;"
    "CREATE TABLE heat (series INTEGER NOT NULL, quarter INTEGER NOT NULL, tally BLOB NOT NULL,"
    " PRIMARY KEY (series, quarter));"
    "CREATE TABLE files (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,"
    " time INTEGER NOT NULL, bytes INTEGER NOT NULL, growing INTEGER NOT NULL,"
    " batch INTEGER NOT NULL);"
    "CREATE INDEX files_by_time ON files (batch, growing, time, bytes);"
    "CREATE TABLE limits (name TEXT PRIMARY KEY, value REAL NOT NULL);"
    "INSERT INTO limits VALUES ('seconds', 30 * 86400), ('bytes', 10e9);",
};

static int64_t read_version(struct database *database)
{
    const int64_t version = database_run(database, "PRAGMA user_version", "");
    const int64_t owner = database_run(database, "PRAGMA application_id", "");
    const bool empty = database_run(database, "SELECT count(*) FROM sqlite_schema", "") == 0;
    if (version < 0 || (owner != APPLICATION_ID && (owner || version || !empty)))
        database_fail(database, DATABASE_REFUSED,
                      DATABASE_NAME " is another program's database, and is left as it is; move "
                                    "it, or choose another data folder");
    else if (version > (int64_t)G_N_ELEMENTS(migrations))
        database_fail(database, DATABASE_REFUSED,
                      DATABASE_NAME " has version %" G_GINT64_FORMAT
                                    " of the schema, and this Fovea knows up to %zu, so it is left "
                                    "as it is; upgrade Fovea, or choose another data folder",
                      version, G_N_ELEMENTS(migrations));
    return version;
}

static void check_pages(struct database *database)
{
    if (database_run(database, "PRAGMA page_count", "") *
            database_run(database, "PRAGMA page_size", "") >
        MAX_CHECKED_BYTES)
        return;
    sqlite3_stmt *verdict = database_query(database, "PRAGMA quick_check(1)", "");
    if (database_next(database, verdict) && strcmp(column_text(verdict, 0), "ok") != 0)
        database_fail_as_damaged(database, "a page is malformed");
}

void schema_prepare(struct database *database)
{
    database_script(database, "BEGIN");
    const int64_t found = read_version(database);
    check_pages(database);
    database_commit(database);
    if (found == 0)
        database_script(database, "PRAGMA auto_vacuum = INCREMENTAL");
    /* A commit survives a crash of the process; a power cut may undo the last few. */
    database_script(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                              "PRAGMA journal_size_limit = 4194304");
    if (found == G_N_ELEMENTS(migrations))
        return;
    database_script(database, "BEGIN IMMEDIATE");
    /* Another process may have migrated it meanwhile. */
    for (size_t i = (size_t)read_version(database); i < G_N_ELEMENTS(migrations); i++)
        database_script(database, migrations[i]);
    g_autofree char *mark = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %zu",
                                            APPLICATION_ID, G_N_ELEMENTS(migrations));
    database_script(database, mark);
    database_commit(database);
}

GBytes *tally_pack(const int64_t *sums, size_t count)
{
    GByteArray *tally = g_byte_array_sized_new(TALLY_ENTRY_BYTES);
    for (size_t i = 0; i < count; i++) {
        if (sums[i] == 0)
            continue;
        const uint16_t index = GUINT16_TO_LE(i);
        const uint32_t sum = GUINT32_TO_LE(MIN(sums[i], UINT32_MAX));
        g_byte_array_append(tally, (const uint8_t *)&index, sizeof index);
        g_byte_array_append(tally, (const uint8_t *)&sum, sizeof sum);
    }
    return g_byte_array_free_to_bytes(tally);
}
