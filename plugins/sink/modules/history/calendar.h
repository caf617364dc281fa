/* Times and periods by the clock of a time zone. Times are milliseconds since 1970. */
#ifndef FOVEA_HISTORY_CALENDAR_H
#define FOVEA_HISTORY_CALENDAR_H

#include <fovea/base.h>

#include <glib.h>

enum period {
    BY_MINUTE,
    BY_HOUR,
    BY_DAY,
};

/* With NULL, this machine's. */
FV_MUST_CHECK fv_status calendar_read_zone(const char *name, GTimeZone **zone);

/* Leaves `*time` alone if `text` is NULL. */
FV_MUST_CHECK fv_status calendar_read_time(const char *parameter, const char *text, GTimeZone *zone,
                                           int64_t *time);

/* The start of the period that `time` is in, and of the next. An hour that the clocks repeat is two
 * periods, and a day may have 23 or 25 of them. */
int64_t calendar_period_start(GTimeZone *zone, enum period by, int64_t time);
int64_t calendar_period_end(GTimeZone *zone, enum period by, int64_t time);

/* As 2026-01-31T23:00:00+01:00. */
char *calendar_format(GTimeZone *zone, int64_t time);

#endif
