/* Reading stored events and their files. */
#include "media.h"
#include "pruning.h"
#include "query.h"
#include "readers.h"
#include "store.h"

#include <fovea/property.h>

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

enum {
    USUAL_PAGE = 100,
    MAX_PAGE = 1000,
};

/* An event's place in the order. */
struct place {
    int64_t time, id;
};

static const char *const file_kinds[] = {"snapshot", "thumbnail", "clip"};

static bool is_newer(struct place a, struct place b)
{
    return a.time != b.time ? a.time > b.time : a.id > b.id;
}

/* Keeps the `most` newest, the newest first. False if this is not among them. */
static bool offer(GArray *places, guint most, struct place place)
{
    guint low = 0, high = places->len;
    while (low < high) {
        const guint middle = (low + high) / 2;
        if (is_newer(g_array_index(places, struct place, middle), place))
            low = middle + 1;
        else
            high = middle;
    }
    if (low == most)
        return false;
    g_array_insert_val(places, low, place);
    g_array_set_size(places, MIN(places->len, most));
    return true;
}

/* One index, by series and time, serves every filter: a seek for each series, merged here. */
static GArray *find_places(const history_query *query, struct database *database,
                           struct place before, guint most)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(struct place));
    g_autoptr(GArray) series = query_find_series(query, database, false);
    for (guint i = 0; i < series->len; i++) {
        sqlite3_stmt *row = database_query(
            database,
            "SELECT time, id FROM events WHERE series = ?1 AND time BETWEEN ?2 AND ?3"
            " AND (time < ?3 OR id < ?4) ORDER BY time DESC, id DESC",
            "iiii", g_array_index(series, struct series, i).id, query->from, before.time,
            before.id);
        while (database_next(database, row) &&
               offer(places, most,
                     (struct place){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)}))
            continue;
    }
    return places;
}

/* Its files' names come first, as `file_kinds` has them. */
static sqlite3_stmt *find_event(struct database *database, int64_t id)
{
    sqlite3_stmt *row =
        database_query(database,
                       "SELECT s.name, t.name, c.name, c.growing, clip_offset, json FROM events"
                       " LEFT JOIN files s ON s.id = snapshot LEFT JOIN files t ON t.id = thumbnail"
                       " LEFT JOIN files c ON c.id = clip WHERE events.id = ?",
                       "i", id);
    return database_next(database, row) ? row : NULL;
}

static json_t *describe_event(struct database *database, int64_t id)
{
    sqlite3_stmt *row = find_event(database, id);
    json_auto_t *stored = row ? json_loads(column_text(row, 5), JSON_ALLOW_NUL, NULL) : NULL;
    if (!json_is_object(stored)) {
        database_fail_as_damaged(database, "an event is malformed");
        return NULL;
    }
    json_t *event = json_pack("{sI}", "id", (json_int_t)id);
    json_object_update_missing(event, stored);
    for (int i = 0; i < (int)G_N_ELEMENTS(file_kinds); i++) {
        if (*column_text(row, i))
            json_object_set_new(
                event, file_kinds[i],
                json_sprintf("/v1/history/%" G_GINT64_FORMAT "/%s", id, file_kinds[i]));
    }
    if (json_object_get(event, "clip"))
        json_object_set_new(event, "clip_offset", json_real(sqlite3_column_double(row, 4)));
    if (sqlite3_column_int(row, 3))
        json_object_set_new(event, "recording", json_true());
    return event;
}

/* Moves `*before` back to the cursor. */
static fv_status read_cursor(const char *text, struct place *before)
{
    if (!text)
        return FV_OK;
    g_auto(GStrv) parts = g_strsplit(text, "-", 2);
    struct place place;
    if (!parts[1] || !g_ascii_string_to_signed(parts[0], 10, 0, INT64_MAX, &place.time, NULL) ||
        !g_ascii_string_to_signed(parts[1], 10, 0, INT64_MAX, &place.id, NULL))
        return fv_fail(FV_INVALID, "'cursor' must be the `next` of an earlier page");
    if (is_newer(*before, place))
        *before = place;
    return FV_OK;
}

fv_status list_events(fv_history *store, const char *const *given, json_t **reply)
{
    g_auto(history_query) query = {0};
    FV_TRY(query_read(&query, given, FV_CHOICES(QUERY_FILTERS, QUERY_RANGE, "limit", "cursor")));
    const char *asked = query_value(&query, "limit");
    guint64 limit = USUAL_PAGE;
    if (asked && !g_ascii_string_to_unsigned(asked, 10, 1, MAX_PAGE, &limit, NULL))
        return fv_fail(FV_INVALID, "'limit' must be from 1 to %d", MAX_PAGE);
    struct place before = {query.to < 0 ? INT64_MAX : query.to, 0};
    FV_TRY(read_cursor(query_value(&query, "cursor"), &before));

    struct database database;
    store_begin_reading(store, &database);
    g_autoptr(GArray) places = find_places(&query, &database, before, (guint)limit + 1);
    json_auto_t *events = json_array();
    for (guint i = 0; i < MIN(places->len, limit); i++) {
        before = g_array_index(places, struct place, i);
        json_array_append_new(events, describe_event(&database, before.id));
    }
    FV_TRY(store_end_reading(store, &database));
    *reply = json_pack("{sO so*}", "events", events, "next",
                       places->len > limit ? json_sprintf("%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT,
                                                          before.time, before.id)
                                           : NULL);
    return FV_OK;
}

fv_status open_event_file(fv_history *store, int64_t event, const char *kind, int *descriptor)
{
    struct database database;
    store_begin_reading(store, &database);
    sqlite3_stmt *row = find_event(&database, event);
    g_autofree char *name = NULL;
    for (int i = 0; row && !name && i < (int)G_N_ELEMENTS(file_kinds); i++)
        name = strcmp(kind, file_kinds[i]) == 0 ? g_strdup(column_text(row, i)) : NULL;
    FV_TRY(store_end_reading(store, &database));
    struct stat about;
    *descriptor = name ? media_open(store_folder(store), name, &about) : -1;
    if (*descriptor < 0)
        return FV_END;
    fcntl(*descriptor, F_SETFL, 0);
    return FV_OK;
}

static json_t *list_values(struct database *database, const char *select)
{
    json_t *values = json_array();
    sqlite3_stmt *row = database_query(database, select, "");
    while (database_next(database, row))
        json_array_append_new(values, stored_text(column_text(row, 0)));
    return values;
}

fv_status describe_status(fv_history *store, const char *const *given, json_t **reply)
{
    g_auto(history_query) query = {0};
    FV_TRY(query_read(&query, given, (const char *[]){NULL}));
    struct database database;
    store_begin_reading(store, &database);
    json_t *found = json_pack(
        "{so so so so so}", "zone", stored_text(g_time_zone_get_identifier(query.zone)), "streams",
        list_values(&database, "SELECT DISTINCT stream FROM series ORDER BY 1"), "types",
        list_values(&database, "SELECT DISTINCT type FROM series ORDER BY 1"), "names",
        list_values(&database, "SELECT DISTINCT name FROM series ORDER BY 1"), "labels",
        list_values(&database, "SELECT DISTINCT label FROM series ORDER BY 1"));
    json_auto_t *sizes = json_pack("{sf sf sf}", "megabytes",
                                   round((double)pruning_total_bytes(&database) / 1e3) / 1e3,
                                   "keep_days", pruning_read_limit(&database, "seconds") / 86400,
                                   "keep_megabytes", pruning_read_limit(&database, "bytes") / 1e6);
    if (store_end_reading(store, &database) == FV_OK)
        json_object_update(found, sizes);
    *reply = store_describe(store);
    json_object_update_new(*reply, found);
    return FV_OK;
}
