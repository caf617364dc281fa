/* What takes parcels to one kind of server. A courier calls it, on a thread of its own. */
#ifndef FOVEA_SINK_CARRIER_H
#define FOVEA_SINK_CARRIER_H

#include "common/address.h"

enum parcel_state {
    PARCEL_WAITING,
    PARCEL_DELIVERED,
    PARCEL_REJECTED, /* there is no use in sending it again */
};

struct parcel {
    char *data;
    size_t size;
    int64_t stamp; /* of a frame of video */
    bool key;      /* of a frame of video */
    bool has_events;
    int64_t number; /* rises by one, so that a gap shows */
    enum parcel_state state;
    int32_t suspicions;
};

/* Every wait asks this at least ten times a second, and ends with FV_END if it says so. */
struct patience {
    stopping_fn has_run_out;
    void *user;
};

/* Failures state their cause. FV_INVALID is a login that was refused. */
struct carrier {
    /* `*connection` has to be closed even if this fails. The arguments outlive it. */
    fv_status (*connect)(const void *settings, const struct patience *patience, void **connection);

    /* Returns once no parcel is waiting, or with a failure of the connection: FV_BAD_DATA if the
     * first that is waiting may have caused it. With no parcels, it keeps the connection alive. */
    fv_status (*send)(void *connection, struct parcel *const *parcels, size_t count);

    void (*disconnect)(void *connection);
};

#endif
