#include "calendar.h"

#include "schema.h"

#include <math.h>

#define MINUTE_MILLISECONDS INT64_C(60000)
#define HOUR_MILLISECONDS INT64_C(3600000)
#define LATEST_TIME (DAY_MILLISECONDS * 365 * 1000)

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

fv_status calendar_read_zone(const char *name, GTimeZone **zone)
{
    /* GLib would also open a path, and take UTC+2 to be west of Greenwich, as POSIX does. A query's
     * bare "+" arrives as a space. */
    g_autofree char *plain = name ? g_strdelimit(g_strdup(name), " ", '+') : NULL;
    if (!name)
        *zone = g_time_zone_new_local();
    else if (matches("^([A-Z][A-Za-z_-]*(/[A-Z][\\w+-]*){0,2}|[+-](0\\d|1[0-4]):(00|15|30|45))\\z",
                     plain))
        *zone = g_time_zone_new_identifier(plain);
    return *zone ? FV_OK
                 : fv_fail(FV_INVALID,
                           "'zone' cannot be '%s'; write a name from tzdata such as Europe/Oslo, "
                           "or an offset such as -03:30",
                           name);
}

static GDateTime *read_iso8601(const char *text, GTimeZone *zone)
{
    g_autoptr(GRegex) form =
        g_regex_new("^(\\d{4}-\\d\\d-\\d\\d)(?:[T ](\\d\\d:\\d\\d)(:\\d\\d(?:\\.\\d{1,9})?)?"
                    "(Z|[+ -]\\d\\d(?::?\\d\\d)?)?)?\\z",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return NULL;
    g_autofree char *date = g_match_info_fetch(match, 1), *clock = g_match_info_fetch(match, 2);
    g_autofree char *seconds = g_match_info_fetch(match, 3), *offset = g_match_info_fetch(match, 4);
    g_autofree char *whole = g_strconcat(date, "T", clock && *clock ? clock : "00:00",
                                         seconds && *seconds ? seconds : ":00",
                                         offset ? g_strdelimit(offset, " ", '+') : "", NULL);
    return g_date_time_new_from_iso8601(whole, zone);
}

fv_status calendar_read_time(const char *parameter, const char *text, GTimeZone *zone,
                             int64_t *time)
{
    if (!text)
        return FV_OK;
    /* Fewer digits are a year or a date, and more are milliseconds. */
    if (matches("^(0|\\d{9,10})(\\.\\d{1,9})?\\z", text)) {
        *time = llround(g_ascii_strtod(text, NULL) * 1000);
        return FV_OK;
    }
    g_autoptr(GDateTime) moment = read_iso8601(text, zone);
    if (!moment)
        return fv_fail(FV_INVALID,
                       "'%s' cannot be '%s'; write 2026-01-31, 2026-01-31T08:00:00Z, or seconds "
                       "since 1970",
                       parameter, text);
    const int64_t exact =
        g_date_time_to_unix(moment) * 1000 + (g_date_time_get_microsecond(moment) + 500) / 1000;
    *time = CLAMP(exact, 0, LATEST_TIME);
    return FV_OK;
}

static int64_t offset_at(GTimeZone *zone, int64_t time)
{
    const int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time / 1000);
    return (int64_t)g_time_zone_get_offset(zone, interval) * 1000;
}

static int64_t round_down(int64_t time, int64_t length)
{
    return time - (time % length + length) % length;
}

/* The same for two quarters that follow each other only if they are in one period. */
static int64_t period_of(GTimeZone *zone, enum period by, int64_t time)
{
    const int64_t offset = offset_at(zone, time);
    return by == BY_DAY ? round_down(time + offset, DAY_MILLISECONDS)
                        : round_down(time + offset, HOUR_MILLISECONDS) + offset / 1000;
}

int64_t calendar_period_start(GTimeZone *zone, enum period by, int64_t time)
{
    if (by == BY_MINUTE)
        return round_down(time, MINUTE_MILLISECONDS);
    int64_t start = round_down(time, QUARTER_MILLISECONDS);
    const int64_t period = period_of(zone, by, start);
    while (start > 0 && period_of(zone, by, start - QUARTER_MILLISECONDS) == period)
        start -= QUARTER_MILLISECONDS;
    return start;
}

int64_t calendar_period_end(GTimeZone *zone, enum period by, int64_t time)
{
    if (by == BY_MINUTE)
        return round_down(time, MINUTE_MILLISECONDS) + MINUTE_MILLISECONDS;
    int64_t end = round_down(time, QUARTER_MILLISECONDS);
    const int64_t period = period_of(zone, by, end);
    const int64_t most_of_a_day = 22 * HOUR_MILLISECONDS;
    if (by == BY_DAY && period_of(zone, by, end + most_of_a_day) == period)
        end += most_of_a_day;
    while (period_of(zone, by, end) == period)
        end += QUARTER_MILLISECONDS;
    return end;
}

char *calendar_format(GTimeZone *zone, int64_t time)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time / 1000);
    g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
    return g_date_time_format(local, "%FT%T%:z");
}
