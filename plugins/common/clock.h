/* Waiting: between attempts to connect, and for a frame's time to come. */
#ifndef FOVEA_COMMON_CLOCK_H
#define FOVEA_COMMON_CLOCK_H

#include <fovea/plugin.h>

/* Seconds on the monotonic clock. */
double clock_now(void);

/* It starts zeroed, and is zeroed again when a connection has been of use. */
struct backoff {
    double delay, refused_delay;
};

/* After a failure: how many seconds after that attempt began the next one should. It grows to 2, or
 * if the password was `refused` to half an hour, since devices lock out those who keep trying. */
double backoff_next(struct backoff *self, bool refused);

/* Plays frames at their own speed. It starts zeroed. */
struct pace {
    bool started;
    double origin; /* the clock's reading at time 0 */
};

/* Waits until the frame at `time` is due, as fv_node_wait() does. */
FV_MUST_CHECK fv_status pace_wait(struct pace *self, fv_node *node, double time);

#endif
