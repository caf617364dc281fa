/* When retention would delete much at once, the cause may be a wrong clock or a mistyped limit. So
 * it waits a day, in which either can be put right. */
#ifndef FOVEA_COMMON_GRACE_H
#define FOVEA_COMMON_GRACE_H

#include <stdbool.h>

#define GRACE_SECONDS 86400.0
#define GRACE_LEAST_BYTES 1e6
#define GRACE_WARNING                                                                              \
    "its limits would delete much of %s at once, so that waits a day; check the clock and the "    \
    "limits"

struct grace {
    double since;        /* when the wait began, or 0; the owner keeps it between runs */
    double held_bytes;   /* the size that stands in for the limit meanwhile, or 0 */
    double judged_limit; /* only a new limit can be far under the size by mistake */
};

/* Whether to wait. `overdue` tells that something is GRACE_SECONDS past its age. */
static inline bool grace_holds(struct grace *self, bool overdue, double bytes, double max_bytes,
                               double now)
{
    if (max_bytes != self->judged_limit)
        self->held_bytes =
            max_bytes > 0 && bytes > 2 * max_bytes && bytes > GRACE_LEAST_BYTES ? bytes : 0;
    self->judged_limit = max_bytes;
    if (!overdue && !self->held_bytes) {
        self->since = 0;
        return false;
    }
    if (!self->since || self->since > now + 1)
        self->since = now;
    if (now - self->since < GRACE_SECONDS)
        return true;
    self->held_bytes = 0;
    return false;
}

#endif
