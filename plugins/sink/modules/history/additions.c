#include "additions.h"

#include "media.h"

#include <math.h>
#include <stdlib.h>

enum {
    ROW_BYTES = 48,                 /* beside an event's JSON, with its index entry */
    MAX_LAG_MILLISECONDS = 3600000, /* of a file's snapshot behind its event */
};

static int64_t now(void)
{
    return g_get_real_time() / 1000;
}

static int64_t find_series(const struct addition *self, struct database *database)
{
    char *const *keys = self->keys;
    const char *input = self->input ? self->input : "";
    const int64_t found = database_run(
        database,
        "SELECT id FROM series"
        " WHERE (stream, type, name, label, direction, batch, input) = (?,?,?,?,?,?,?)",
        "tttttit", keys[0], keys[1], keys[2], keys[3], keys[4], (int64_t)self->batch, input);
    if (found)
        return found;
    database_run(database,
                 "INSERT INTO series (stream, type, name, label, direction, batch, input)"
                 " VALUES (?,?,?,?,?,?,?)",
                 "tttttit", keys[0], keys[1], keys[2], keys[3], keys[4], (int64_t)self->batch,
                 input);
    return sqlite3_last_insert_rowid(database->handle);
}

static void note_bytes(const struct addition *self, struct database *database, int64_t series,
                       int64_t bytes)
{
    if (self->batch)
        database_run(database, "UPDATE series SET batch_bytes = batch_bytes + ? WHERE id = ?", "ii",
                     bytes, series);
}

/* Adds `sums` to the tally that `read` selects. Gives how much larger that has become. */
static int64_t add_to_tally(struct database *database, const char *read, const char *write,
                            int64_t series, int64_t period, int64_t *sums, size_t count)
{
    sqlite3_stmt *row = database_query(database, read, "ii", series, period);
    int64_t before = 0;
    while (database_next(database, row)) {
        tally_each(row, 0, count, tally_add, sums);
        before = sqlite3_column_bytes(row, 0);
    }
    g_autoptr(GBytes) tally = tally_pack(sums, count);
    database_run(database, write, "iib", series, period, tally);
    return (int64_t)g_bytes_get_size(tally) - before;
}

static void write_event(const struct addition *self, struct database *database,
                        const char *folder G_GNUC_UNUSED)
{
    const int64_t series = find_series(self, database);
    database_run(database,
                 "INSERT INTO events (series, time, frame, json) VALUES (?, ?, nullif(?, -1), ?)",
                 "iiit", series, self->time, self->frame, self->text);
    int64_t quarters[QUARTERS_A_DAY] = {0};
    quarters[self->time % DAY_MILLISECONDS / QUARTER_MILLISECONDS] = 1;
    add_to_tally(database, "SELECT tally FROM counts WHERE series = ? AND day = ?",
                 "INSERT INTO counts VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET tally = ?3",
                 series, self->time / DAY_MILLISECONDS, quarters, QUARTERS_A_DAY);
    note_bytes(self, database, series, (int64_t)strlen(self->text) + ROW_BYTES);
}

static void write_heat(const struct addition *self, struct database *database,
                       const char *folder G_GNUC_UNUSED)
{
    const int64_t series = find_series(self, database);
    /* A copy, since the transaction may have to be done again. */
    g_autofree int64_t *cells = g_memdup2(self->cells, HEAT_CELLS * sizeof *cells);
    note_bytes(
        self, database, series,
        add_to_tally(database, "SELECT tally FROM heat WHERE series = ? AND quarter = ?",
                     "INSERT INTO heat VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET tally = ?3",
                     series, self->time / QUARTER_MILLISECONDS, cells, HEAT_CELLS));
}

static void write_file(const struct addition *self, struct database *database, const char *folder)
{
    struct stat about;
    const bool there = media_examine(folder, self->text, &about);
    if (!there && !self->growing)
        database_run(database, "DELETE FROM files WHERE name = ?", "t", self->text);
    else
        database_run(database,
                     "INSERT INTO files (name, time, bytes, growing, batch) VALUES (?1,?2,?3,?4,?5)"
                     " ON CONFLICT DO UPDATE SET time = ?2, bytes = ?3, growing = ?4",
                     "tiiii", self->text, self->time, there ? (int64_t)about.st_size : 0,
                     (int64_t)self->growing, (int64_t)self->batch);
}

/* Events of one frame and series share their files, so it does not matter which is which. */
static void write_attachment(const struct addition *self, struct database *database,
                             const char *folder G_GNUC_UNUSED)
{
    database_run(database,
                 "UPDATE events SET"
                 " snapshot = coalesce(snapshot, (SELECT id FROM files WHERE name = ?1)),"
                 " thumbnail = coalesce(thumbnail, (SELECT id FROM files WHERE name = ?2)),"
                 " clip = coalesce(clip, (SELECT id FROM files WHERE name = ?3)),"
                 " clip_offset = iif(?3 IS NULL, clip_offset, ?4)"
                 " WHERE id = (SELECT id FROM events WHERE series = ?5 AND time >= ?6"
                 "  AND frame IS nullif(?7, -1) AND iif(?3 IS NULL, snapshot, clip) IS NULL"
                 "  ORDER BY time DESC, id DESC LIMIT 1)",
                 "tttdiii", self->snapshot, self->thumbnail, self->clip, self->clip_offset,
                 find_series(self, database), self->time, self->frame);
}

#define OF_RUN " IN (SELECT id FROM series WHERE stream = ?1 AND input = ?2)"

static void write_rerun(const struct addition *self, struct database *database, const char *folder)
{
    const char *stream = self->keys[KEY_STREAM];
    sqlite3_stmt *row =
        database_query(database,
                       "DELETE FROM files WHERE id IN (SELECT files.id FROM events JOIN files"
                       " ON files.id IN (snapshot, thumbnail, clip) WHERE series" OF_RUN
                       ") RETURNING name, bytes, growing",
                       "tt", stream, self->input);
    while (database_next(database, row)) {
        struct stat about = {.st_size = sqlite3_column_int64(row, 1)};
        if (sqlite3_column_int(row, 2))
            media_examine(folder, column_text(row, 0), &about);
        media_delete(folder, column_text(row, 0), about.st_size);
    }
    static const char *const deletions[] = {
        "DELETE FROM events WHERE series" OF_RUN, "DELETE FROM counts WHERE series" OF_RUN,
        "DELETE FROM heat WHERE series" OF_RUN, "DELETE FROM series WHERE id" OF_RUN};
    for (size_t i = 0; i < G_N_ELEMENTS(deletions); i++)
        database_run(database, deletions[i], "tt", stream, self->input);
}

static struct addition *addition_new(struct addition given, const char *const keys[KEY_COUNT])
{
    for (size_t i = 0; keys && i < KEY_COUNT; i++)
        given.keys[i] = g_utf8_make_valid(keys[i] ? keys[i] : "", -1);
    return g_memdup2(&given, sizeof given);
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

struct addition *addition_of_event(const json_t *event, bool batch)
{
    const char *keys[KEY_COUNT];
    for (size_t i = 0; i < KEY_COUNT; i++)
        keys[i] =
            text_at(i == KEY_DIRECTION ? json_object_get(event, "data") : event, series_keys[i]);
    g_autoptr(GDateTime) moment = g_date_time_new_from_iso8601(text_at(event, "utc"), NULL);
    const int64_t time = moment ? g_date_time_to_unix(moment) * 1000 +
                                      (g_date_time_get_microsecond(moment) + 500) / 1000
                                : now();
    const json_t *frame = json_object_get(event, "frame");
    return addition_new(
        (struct addition){.write = write_event,
                          .batch = batch,
                          .is_event = true,
                          .is_precious = g_strcmp0(keys[KEY_TYPE], "alert") == 0,
                          .time = MAX(time, 0),
                          .frame = frame ? json_integer_value(frame) : -1,
                          .text = json_dumps(event, JSON_COMPACT | JSON_REAL_PRECISION(15))},
        keys);
}

struct addition *addition_of_file(const char *path, bool growing, bool batch)
{
    return addition_new((struct addition){.write = write_file,
                                          .batch = batch,
                                          .is_precious = true,
                                          .time = now(),
                                          .text = g_strdup(media_name_of(path)),
                                          .growing = growing},
                        NULL);
}

struct addition *addition_of_attachment(const fv_frame *frame, const fv_event *event,
                                        const fv_alert_files *files, bool batch)
{
    json_auto_t *data = event->data ? json_loads(event->data, 0, NULL) : NULL;
    return addition_new((struct addition){.write = write_attachment,
                                          .batch = batch,
                                          .is_precious = true,
                                          .time = frame->utc > 0 ? (int64_t)(frame->utc * 1000) - 1
                                                                 : now() - MAX_LAG_MILLISECONDS,
                                          .frame = frame->index,
                                          .snapshot = g_strdup(media_name_of(files->snapshot)),
                                          .thumbnail = g_strdup(media_name_of(files->thumbnail)),
                                          .clip = g_strdup(media_name_of(files->clip)),
                                          .clip_offset = round(files->clip_offset * 1000) / 1000},
                        (const char *[]){frame->stream, event->type, event->name, event->label,
                                         text_at(data, "direction")});
}

struct addition *addition_of_rerun(const char *stream)
{
    return addition_new((struct addition){.write = write_rerun, .is_precious = true},
                        (const char *[]){stream, NULL, NULL, NULL, NULL});
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is consumed
struct addition *addition_of_heat(const char *stream, const char *label, int64_t time,
                                  int64_t *cells, bool batch)
{
    return addition_new(
        (struct addition){.write = write_heat, .batch = batch, .time = time, .cells = cells},
        (const char *[]){stream, NULL, NULL, label, NULL});
}

size_t addition_size(const struct addition *self)
{
    return 2 * sizeof *self + (self->text ? strlen(self->text) : 0) +
           (self->cells ? HEAT_CELLS * sizeof *self->cells : 0);
}

void addition_free(void *addition)
{
    struct addition *self = addition;
    for (size_t i = 0; i < KEY_COUNT; i++)
        g_free(self->keys[i]);
    g_free(self->input);
    g_free(self->text);
    g_free(self->cells);
    g_free(self->snapshot);
    g_free(self->thumbnail);
    g_free(self->clip);
    g_free(self);
}
