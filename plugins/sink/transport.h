/* What takes messages to one kind of server. A publisher calls it, on a thread of its own. */
#ifndef FOVEA_SINK_TRANSPORT_H
#define FOVEA_SINK_TRANSPORT_H

#include "common/address.h"

enum message_state {
    MESSAGE_WAITING,
    MESSAGE_DELIVERED,
    MESSAGE_REJECTED,  /* there is no use in sending it again */
    MESSAGE_POSTPONED, /* it is to wait behind the others */
};

struct message {
    char *data;
    size_t size;
    char *path;    /* a file with the data, instead. It stays until the message is settled */
    int64_t stamp; /* of a frame of video */
    bool key;      /* of a frame of video */
    bool has_events;
    int64_t number; /* rises by one, so that a gap shows */
    enum message_state state;
    int32_t suspicions;
    double refused_at; /* the transport's own */
};

/* Every wait asks this at least ten times a second, and ends with FV_END if it says so. */
struct patience {
    stopping_fn has_run_out;
    void *user;
};

/* Failures state their cause. FV_INVALID is a login that was refused. */
struct transport {
    /* `*connection` has to be closed even if this fails. The arguments outlive it. */
    fv_status (*connect)(const void *settings, const struct patience *patience, void **connection);

    /* Returns once no message is waiting, or with a failure of the connection: FV_BAD_DATA if the
     * first that is waiting may have caused it. With no messages, it keeps the connection alive. */
    fv_status (*send)(void *connection, struct message *const *messages, size_t count);

    void (*disconnect)(void *connection);

    /* Seconds to wait after this many failures in a row. Without it, as for a camera. */
    double (*retry_delay)(void *connection, int32_t failures);
};

#endif
