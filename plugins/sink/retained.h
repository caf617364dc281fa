/* The retained topics that a broker is to hold. A step changes them, and its transport sends
 * whatever the broker lacks; so an outage leaves no backlog of stale values. */
#ifndef FOVEA_SINK_RETAINED_H
#define FOVEA_SINK_RETAINED_H

#include <glib.h>
#include <stdbool.h>

#define RETAINED_ONLINE "online"
#define RETAINED_OFFLINE "offline"

struct retained {
    /* Fixed before the first connection. */
    char *status_topic; /* online while it is connected; offline is its last will */
    char *birth_topic;  /* online there asks for everything again; may be NULL */
    GPtrArray *filters; /* whatever else the broker retains under these is cleared */

    GMutex lock;        /* guards the rest */
    GHashTable *values; /* by topic */
    bool sync_posted;   /* a message that wakes the transport has yet to do so */
    bool withdrawn;     /* the status is to be cleared too, and no will left */
};

#endif
