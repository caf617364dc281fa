/* A step as its stream calls it. When a live stream's sink fails, the other steps go on: the sink
 * is stopped, started afresh with back-off, and given the results that were held for it meanwhile.
 * Their events are spooled too, for the next run. */
#ifndef FOVEA_STREAM_RETRY_H
#define FOVEA_STREAM_RETRY_H

#include "job/state_file.h"

/* Starts zeroed but for `node`. Only the thread that has the step's packet uses it. */
typedef struct fv_retry {
    fv_node *node;
    bool down;       /* the plugin is stopped */
    bool recovering; /* it runs again, but its output may yet fail at the next flush */
    double delay;    /* in seconds, before the attempt that is `due` */
    int64_t due;     /* on the monotonic clock: the next attempt, or the end of the recovery */
    GQueue held;     /* fv_packet, oldest first */
    size_t held_bytes;
    fv_state_file *spool; /* NULL until it has been read */
    bool unspooled;       /* the events that are held are not those in the spool */
    int64_t spool_due;
} fv_retry;

/* As the fv_node calls of those names. */
FV_MUST_CHECK fv_status fv_retry_start(fv_retry *self);
FV_MUST_CHECK fv_status fv_retry_process(fv_retry *self, fv_packet *packet);

/* Counts what is still held as dropped, frees it, and closes the step's state files. */
void fv_retry_give_up(fv_retry *self);

#endif
