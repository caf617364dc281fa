#include "common/clock.h"

#include <glib.h>
#include <math.h>

static const double shortest_delay = 0.25, longest_delay = 2;
static const double shortest_refused_delay = 30, longest_refused_delay = 1800;

/* After a longer hold-up, playing goes on from there instead of rushing to catch up. */
static const double longest_lag = 0.25;

double clock_now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

double backoff_next(struct backoff *self, bool refused)
{
    if (refused)
        return self->refused_delay =
                   CLAMP(2 * self->refused_delay, shortest_refused_delay, longest_refused_delay);
    return self->delay = CLAMP(2 * self->delay, shortest_delay, longest_delay);
}

fv_status pace_wait(struct pace *self, fv_node *node, double time)
{
    const double now = clock_now();
    if (!self->started || self->origin + time < now - longest_lag)
        *self = (struct pace){.started = true, .origin = now - time};
    return fv_node_wait(node, fmax(self->origin + time - now, 0));
}
