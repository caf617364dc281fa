#include "analytics/schedule.h"

#include <string.h>

enum {
    ALL_DAYS = 0x7f,
};

static bool skip(const char **at, const char *mark)
{
    *at += strspn(*at, " ");
    const bool found = g_str_has_prefix(*at, mark);
    *at += found ? strlen(mark) : 0;
    *at += strspn(*at, " ");
    return found;
}

static bool skip_dash(const char **at)
{
    return skip(at, "-") || skip(at, "\u2013");
}

/* From 0 for Monday, or -1. */
static int read_day(const char **at)
{
    static const char *const names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday"};
    size_t length = 0;
    while (g_ascii_isalpha((*at)[length]))
        length++;
    for (int day = 0; day < 7 && length >= 3; day++) {
        if (g_ascii_strncasecmp(*at, names[day], length) == 0) {
            *at += length;
            return day;
        }
    }
    return -1;
}

/* A bit for each, or 0. */
static unsigned read_days(const char **at)
{
    unsigned days = 0;
    do {
        const int first = read_day(at), last = skip_dash(at) ? read_day(at) : first;
        if (first < 0 || last < 0)
            return 0;
        for (int day = first; day != last; day = (day + 1) % 7)
            days |= 1U << day;
        days |= 1U << last;
    } while (skip(at, ","));
    return days;
}

/* Minutes since midnight, up to a whole day's; or -1. */
static int read_time(const char **at)
{
    const char *text = *at;
    const size_t digits = strspn(text, "0123456789");
    if (digits < 1 || digits > 2 || text[digits] != ':' ||
        strspn(text + digits + 1, "0123456789") != 2)
        return -1;
    const int hour = (int)g_ascii_strtoll(text, NULL, 10);
    const int minute = (int)g_ascii_strtoll(text + digits + 1, NULL, 10);
    *at += digits + 3;
    return minute < 60 && hour * 60 + minute <= MINUTES_A_DAY ? hour * 60 + minute : -1;
}

fv_status schedule_add(struct schedule *self, const char *text)
{
    const char *at = text + strspn(text, " ");
    const bool has_days = !g_ascii_isdigit(*at);
    const unsigned days = has_days ? read_days(&at) : ALL_DAYS;
    int from = 0, to = MINUTES_A_DAY;
    if (*at) {
        from = read_time(&at);
        to = skip_dash(&at) ? read_time(&at) : -1;
    }
    if (!days || from < 0 || from == MINUTES_A_DAY || to < 0 || at[strspn(at, " ")])
        return fv_fail(FV_INVALID,
                       "'%s' is no schedule; give days, hours of the 24-hour clock or both, as in "
                       "\"mon-fri 18:00-08:00\" or \"sat,sun\"",
                       text);
    if (from == to)
        return fv_fail(FV_INVALID, "'%s' ends as it begins; for a whole day, give 00:00-24:00",
                       text);
    to += to < from ? MINUTES_A_DAY : 0;
    for (int day = 0; day < 7; day++) {
        for (int minute = from; minute < to && (days >> day & 1); minute++)
            self->minutes[(day * MINUTES_A_DAY + minute) % G_N_ELEMENTS(self->minutes)] = true;
    }
    return FV_OK;
}

/* GLib also takes paths, and POSIX's "UTC+2", which lies west of Greenwich. */
fv_status schedule_find_zone(const char *name, GTimeZone **zone)
{
    if (!name)
        *zone = g_time_zone_new_local();
    else if (g_regex_match_simple("^[A-Z][A-Za-z_]*(/[\\w+-]+)*\\z", name, G_REGEX_RAW, 0))
        *zone = g_time_zone_new_identifier(name);
    else
        *zone = NULL;
    return *zone ? FV_OK
                 : fv_fail(FV_INVALID,
                           "this machine's tzdata has no zone '%s'; give a name such as "
                           "Europe/Berlin or UTC",
                           name);
}

bool schedule_holds(const struct schedule *self, GTimeZone *zone, double utc)
{
    g_autoptr(GDateTime) instant = g_date_time_new_from_unix_utc((gint64)utc);
    g_autoptr(GDateTime) local = instant ? g_date_time_to_timezone(instant, zone) : NULL;
    return local && self->minutes[(g_date_time_get_day_of_week(local) - 1) * MINUTES_A_DAY +
                                  g_date_time_get_hour(local) * 60 + g_date_time_get_minute(local)];
}
