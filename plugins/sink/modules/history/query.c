#include "query.h"

const char *query_value(const history_query *self, const char *name)
{
    for (const char *const *at = self->given; *at; at += 2) {
        if (strcmp(at[0], name) == 0 && *at[1])
            return at[1];
    }
    return NULL;
}

static fv_status check_order(const history_query *self)
{
    return self->to >= 0 && self->from > self->to
               ? fv_fail(FV_INVALID, "'from' is after 'to'; give both, the earlier as 'from'")
               : FV_OK;
}

fv_status query_read(history_query *self, const char *const *given, const char *const *known)
{
    *self = (history_query){.given = given, .from = -1, .to = -1};
    for (const char *const *at = given; *at; at += 2) {
        if (!g_strv_contains(known, *at)) {
            g_autofree char *names = g_strjoinv(", ", (char **)known);
            return fv_fail(FV_INVALID, "there is no parameter '%s'; this takes %s", *at,
                           *names ? names : "none");
        }
        if (*at[1] && query_value(self, *at) != at[1] && !g_strv_contains(series_keys, *at))
            return fv_fail(FV_INVALID, "'%s' is given twice", *at);
    }
    FV_TRY(calendar_read_zone(query_value(self, "zone"), &self->zone));
    FV_TRY(calendar_read_time("from", query_value(self, "from"), self->zone, &self->from));
    FV_TRY(calendar_read_time("to", query_value(self, "to"), self->zone, &self->to));
    return check_order(self);
}

void query_clear(history_query *self)
{
    g_clear_pointer(&self->zone, g_time_zone_unref);
}

fv_status query_default_to_day(history_query *self)
{
    if (self->to < 0)
        self->to = calendar_period_end(self->zone, BY_DAY, g_get_real_time() / 1000);
    if (self->from < 0)
        self->from = calendar_period_start(self->zone, BY_DAY, MAX(self->to - 1, 0));
    return check_order(self);
}

static bool passes(const history_query *self, enum series_key key, const char *value)
{
    bool filtered = false;
    for (const char *const *at = self->given; *at; at += 2) {
        if (!*at[1] || strcmp(at[0], series_keys[key]) != 0)
            continue;
        if (strcmp(at[1], value) == 0)
            return true;
        filtered = true;
    }
    return !filtered;
}

static void clear_series(void *series)
{
    for (size_t i = 0; i < KEY_COUNT; i++)
        g_free(((struct series *)series)->keys[i]);
}

GArray *query_find_series(const history_query *self, struct database *database, bool heat)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(struct series));
    g_array_set_clear_func(found, clear_series);
    sqlite3_stmt *row = database_query(database,
                                       "SELECT stream, type, name, label, direction, id FROM series"
                                       " WHERE (type = '') = ? ORDER BY 1, 2, 3, 4, 5",
                                       "i", (int64_t)heat);
    while (database_next(database, row)) {
        int key = 0;
        while (key < KEY_COUNT && passes(self, key, column_text(row, key)))
            key++;
        if (key < KEY_COUNT)
            continue;
        struct series series = {.id = sqlite3_column_int64(row, KEY_COUNT)};
        for (key = 0; key < KEY_COUNT; key++)
            series.keys[key] = g_strdup(column_text(row, key));
        g_array_append_val(found, series);
    }
    return found;
}

json_t *stored_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return *valid ? json_string(valid) : NULL;
}
