/* Reading counts and heat maps, from tallies that were added up as the events came. */
#include "common/csv.h"
#include "query.h"
#include "readers.h"
#include "store.h"

#include <fovea/property.h>

enum {
    MAX_PERIODS = 10000,
    MAX_MINUTES = 180, /* these are counted from the events themselves */
    MAX_COUNTS = 1000000,
};

static const char *const period_names[] = {"minute", "hour", "day", NULL};

typedef struct count_table {
    enum period by;
    bool grouped[KEY_COUNT];
    GArray *edges; /* of the periods: each one's start, and the last one's end */
    size_t period_count;
    int64_t first_quarter;     /* of the first day that they touch */
    GArray *period_by_quarter; /* from there on, for whole days; `period_count` for none */
    GPtrArray *groups;         /* of struct group */
    GHashTable *group_by_keys;
} count_table;

struct group {
    const struct series *first;
    int64_t counts[]; /* for each period, and for what lies outside them */
};

static void chart_clear(count_table *self)
{
    g_clear_pointer(&self->edges, g_array_unref);
    g_clear_pointer(&self->period_by_quarter, g_array_unref);
    g_clear_pointer(&self->groups, g_ptr_array_unref);
    g_clear_pointer(&self->group_by_keys, g_hash_table_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(count_table, chart_clear)

static int index_of(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++) {
        if (strcmp(words[i], word) == 0)
            return i;
    }
    return -1;
}

static fv_status read_grouping(count_table *self, const char *const *given)
{
    /* Unlike other parameters, it means something when it is empty. */
    while (*given && strcmp(*given, "group") != 0)
        given += 2;
    g_auto(GStrv) names = *given ? g_strsplit(given[1], ",", -1) : g_strdupv((char **)series_keys);
    for (char **name = names; *name; name++) {
        const int key = index_of(series_keys, g_strstrip(*name));
        if (key < 0)
            return fv_fail(FV_INVALID,
                           "'group' cannot have '%s'; choose among stream, type, name, label and "
                           "direction",
                           *name);
        self->grouped[key] = true;
    }
    return FV_OK;
}

static int64_t edge(const count_table *self, size_t index)
{
    return g_array_index(self->edges, int64_t, index);
}

static fv_status read_periods(count_table *self, history_query *query)
{
    const char *name = query_value(query, "by");
    const int by = name ? index_of(period_names, name) : BY_HOUR;
    if (by < 0)
        return fv_fail(FV_INVALID, "'by' cannot be '%s'; choose minute, hour or day", name);
    self->by = by;
    if (by == BY_MINUTE && query->to < 0)
        query->to = calendar_period_end(query->zone, by, g_get_real_time() / 1000);
    if (by == BY_MINUTE && query->from < 0)
        query->from = MAX(query->to - 4 * QUARTER_MILLISECONDS, 0);
    FV_TRY(query_default_to_day(query));

    const size_t most = by == BY_MINUTE ? MAX_MINUTES : MAX_PERIODS;
    self->edges = g_array_new(FALSE, FALSE, sizeof(int64_t));
    int64_t time = calendar_period_start(query->zone, by, query->from);
    for (g_array_append_val(self->edges, time); time < query->to; self->period_count++) {
        if (self->period_count == most)
            return fv_fail(FV_INVALID, "that is more than %zu %ss; ask for a shorter time", most,
                           period_names[by]);
        time = calendar_period_end(query->zone, by, time);
        g_array_append_val(self->edges, time);
    }
    return FV_OK;
}

static void map_quarters(count_table *self)
{
    self->first_quarter = edge(self, 0) / DAY_MILLISECONDS * QUARTERS_A_DAY;
    self->period_by_quarter = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    const int64_t end = (edge(self, self->period_count) / DAY_MILLISECONDS + 1) * QUARTERS_A_DAY;
    size_t passed = 0; /* edges */
    for (int64_t quarter = self->first_quarter; quarter < end; quarter++) {
        while (passed <= self->period_count && edge(self, passed) <= quarter * QUARTER_MILLISECONDS)
            passed++;
        const uint32_t period = (uint32_t)(passed ? passed - 1 : self->period_count);
        g_array_append_val(self->period_by_quarter, period);
    }
}

/* NULL if there would be too many. */
static struct group *find_group(count_table *self, const struct series *series)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    for (size_t i = 0; i < KEY_COUNT; i++) {
        if (self->grouped[i])
            g_string_append_printf(keys, "%zu:%s", strlen(series->keys[i]), series->keys[i]);
    }
    struct group *group = g_hash_table_lookup(self->group_by_keys, keys->str);
    if (group || (self->groups->len + 1) * self->period_count > MAX_COUNTS)
        return group;
    group = g_malloc0(sizeof *group + (self->period_count + 1) * sizeof *group->counts);
    group->first = series;
    g_ptr_array_add(self->groups, group);
    g_hash_table_insert(self->group_by_keys, g_strdup(keys->str), group);
    return group;
}

struct day {
    const uint32_t *period_by_quarter;
    int64_t *counts;
};

static void add_quarter(void *data, size_t quarter, uint32_t count)
{
    const struct day *day = data;
    day->counts[day->period_by_quarter[quarter]] += count;
}

/* False if there are too many groups. */
static bool add_series(count_table *self, struct database *database, const struct series *series)
{
    const int64_t unit = self->by == BY_MINUTE ? 1 : DAY_MILLISECONDS;
    const int64_t first = edge(self, 0) / unit, last = (edge(self, self->period_count) - 1) / unit;
    sqlite3_stmt *row = database_query(
        database,
        self->by == BY_MINUTE
            ? "SELECT time FROM events WHERE series = ? AND time BETWEEN ? AND ?"
            : "SELECT day, tally FROM counts WHERE series = ? AND day BETWEEN ? AND ?",
        "iii", series->id, first, last);
    struct group *group = NULL;
    while (database_next(database, row)) {
        const int64_t at = sqlite3_column_int64(row, 0);
        if (!group && !(group = find_group(self, series)))
            return false;
        if (at < first || at > last) {
            database_fail_as_damaged(database, "rows are out of order");
        } else if (self->by == BY_MINUTE) {
            group->counts[(at - first) / (edge(self, 1) - first)]++;
        } else {
            const uint32_t *periods = &g_array_index(self->period_by_quarter, uint32_t,
                                                     at * QUARTERS_A_DAY - self->first_quarter);
            tally_each(row, 1, QUARTERS_A_DAY, add_quarter, &(struct day){periods, group->counts});
        }
    }
    return true;
}

/* NULL if it has no event in the periods. */
static json_t *describe_group(const count_table *self, const struct group *group)
{
    json_int_t total = 0;
    for (size_t i = 0; i < self->period_count; i++)
        total += group->counts[i];
    if (total == 0)
        return NULL;
    json_t *described = json_object(), *counts = json_array();
    for (size_t i = 0; i < KEY_COUNT; i++) {
        if (self->grouped[i] && *group->first->keys[i])
            json_object_set_new(described, series_keys[i], stored_text(group->first->keys[i]));
    }
    for (size_t i = 0; i < self->period_count; i++)
        json_array_append_new(counts, json_integer(group->counts[i]));
    json_object_set_new(described, "total", json_integer(total));
    json_object_set_new(described, "counts", counts);
    return described;
}

static json_t *describe_chart(const count_table *self, GTimeZone *zone)
{
    json_t *starts = json_array(), *series = json_array();
    for (size_t i = 0; i < self->period_count; i++) {
        g_autofree char *start = calendar_format(zone, edge(self, i));
        json_array_append_new(starts, json_string(start));
    }
    for (guint i = 0; i < self->groups->len; i++)
        json_array_append_new(series, describe_group(self, self->groups->pdata[i]));
    return json_pack("{ss so so so}", "by", period_names[self->by], "zone",
                     stored_text(g_time_zone_get_identifier(zone)), "starts", starts, "series",
                     series);
}

fv_status count_events(fv_history *store, const char *const *given, json_t **reply)
{
    g_auto(history_query) query = {0};
    g_auto(count_table) chart = {.groups = g_ptr_array_new_with_free_func(g_free),
                                 .group_by_keys =
                                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    FV_TRY(
        query_read(&query, given, FV_CHOICES(QUERY_FILTERS, QUERY_RANGE, "by", "group", "format")));
    FV_TRY(read_grouping(&chart, given));
    FV_TRY(read_periods(&chart, &query));
    map_quarters(&chart);

    struct database database;
    store_begin_reading(store, &database);
    g_autoptr(GArray) series = query_find_series(&query, &database, false);
    bool fits = true;
    for (guint i = 0; i < series->len && fits && chart.period_count; i++)
        fits = add_series(&chart, &database, &g_array_index(series, struct series, i));
    FV_TRY(store_end_reading(store, &database));
    if (!fits)
        return fv_fail(FV_INVALID,
                       "that is more than %d counts; add a filter, shorten 'group', or ask for a "
                       "shorter time",
                       MAX_COUNTS);
    *reply = describe_chart(&chart, query.zone);
    return FV_OK;
}

char *counts_to_csv(const json_t *counts)
{
    /* Excel needs the byte order mark to read UTF-8, and reads no time that has an offset. */
    GString *table = g_string_new("\xef\xbb\xbf"
                                  "start,date,time,stream,type,name,label,direction,count\n");
    const json_t *starts = json_object_get(counts, "starts"), *series;
    for (size_t i = 0; i < json_array_size(starts); i++) {
        const char *start = json_string_value(json_array_get(starts, i));
        for (size_t j = 0; (series = json_array_get(json_object_get(counts, "series"), j)); j++) {
            g_string_append_printf(table, "%s,%.10s,%.5s,", start, start, strchr(start, 'T') + 1);
            for (size_t key = 0; key < KEY_COUNT; key++) {
                const char *text = json_string_value(json_object_get(series, series_keys[key]));
                csv_add_text(table, text ? text : "");
            }
            g_string_append_printf(
                table, "%" JSON_INTEGER_FORMAT "\n",
                json_integer_value(json_array_get(json_object_get(series, "counts"), i)));
        }
    }
    return g_string_free(table, FALSE);
}

fv_status read_heat_map(fv_history *store, const char *const *given, json_t **reply)
{
    g_auto(history_query) query = {0};
    FV_TRY(query_read(&query, given, FV_CHOICES("stream", "label", QUERY_RANGE)));
    if (!query_value(&query, "stream"))
        return fv_fail(FV_INVALID, "say whose heat map, as in ?stream=door");
    FV_TRY(query_default_to_day(&query));

    g_autofree int64_t *cells = g_new0(int64_t, HEAT_CELLS);
    struct database database;
    store_begin_reading(store, &database);
    g_autoptr(GArray) series = query_find_series(&query, &database, true);
    for (guint i = 0; i < series->len; i++) {
        sqlite3_stmt *row = database_query(
            &database, "SELECT tally FROM heat WHERE series = ? AND quarter BETWEEN ? AND ?", "iii",
            g_array_index(series, struct series, i).id, query.from / QUARTER_MILLISECONDS,
            (query.to - 1) / QUARTER_MILLISECONDS);
        while (database_next(&database, row))
            tally_each(row, 0, HEAT_CELLS, tally_add, cells);
    }
    FV_TRY(store_end_reading(store, &database));

    json_t *seconds = json_array();
    int64_t most = 0;
    for (size_t i = 0; i < HEAT_CELLS; i++) {
        most = MAX(most, cells[i]);
        json_array_append_new(seconds,
                              cells[i] ? json_real((double)cells[i] / 1000) : json_integer(0));
    }
    *reply = json_pack("{si si sf so}", "columns", HEAT_COLUMNS, "rows", HEAT_ROWS, "max",
                       (double)most / 1000, "seconds", seconds);
    return FV_OK;
}
