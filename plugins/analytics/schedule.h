/* Hours of the week, by the clock on the wall: "mon-fri 18:00-08:00", "sat,sun" or "22:00-06:00".
 */
#ifndef FOVEA_ANALYTICS_SCHEDULE_H
#define FOVEA_ANALYTICS_SCHEDULE_H

#include <fovea/base.h>

#include <glib.h>

enum {
    MINUTES_A_DAY = 24 * 60,
};

/* It starts zeroed, which is never. */
struct schedule {
    bool minutes[7 * MINUTES_A_DAY]; /* from Monday's midnight */
};

/* Hours that pass midnight belong to the day on which they begin. */
FV_MUST_CHECK fv_status schedule_add(struct schedule *self, const char *text);

/* `name` is of the IANA database, or NULL for the machine's own zone. */
FV_MUST_CHECK fv_status schedule_find_zone(const char *name, GTimeZone **zone);

/* `utc` is in seconds since 1970. */
bool schedule_holds(const struct schedule *self, GTimeZone *zone, double utc);

#endif
