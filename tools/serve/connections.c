#include "connections.h"

#include <glib.h>
#include <sys/socket.h>

enum {
    SPARE = 64,        /* connections beyond those that may be busy */
    MAX_CLOSING = 512, /* that have been shut down, and whose threads have yet to end */
};

struct connection {
    GList link; /* in `idle` */
    int socket;
    enum {
        IDLE,
        BUSY,
        CLOSING
    } state;
};

static struct {
    GMutex lock;
    GQueue idle; /* the one that has been so for longest first */
    unsigned busy, max_busy;
} all;

unsigned connections_prepare(int max_busy)
{
    all.max_busy = (unsigned)max_busy;
    return all.max_busy + SPARE + MAX_CLOSING;
}

/* Under the lock. */
static void set_state(struct connection *self, unsigned state)
{
    if (self->state == IDLE)
        g_queue_unlink(&all.idle, &self->link);
    all.busy += (state == BUSY) - (self->state == BUSY);
    self->state = state;
    if (state == IDLE)
        g_queue_push_tail_link(&all.idle, &self->link);
}

/* libmicrohttpd closes a socket only after it has told of that, so the descriptor is still ours. */
void connections_notify(void *unused G_GNUC_UNUSED, struct MHD_Connection *connection,
                        void **context, enum MHD_ConnectionNotificationCode what)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&all.lock);
    if (what == MHD_CONNECTION_NOTIFY_CLOSED) {
        set_state(*context, CLOSING);
        g_clear_pointer(context, g_free);
        return;
    }
    struct connection *self = *context = g_new(struct connection, 1);
    *self = (struct connection){
        {.data = self},
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        CLOSING};
    set_state(self, IDLE);
    while (all.idle.length + all.busy > all.max_busy + SPARE) {
        struct connection *oldest = all.idle.head->data;
        shutdown(oldest->socket, SHUT_RDWR);
        set_state(oldest, CLOSING);
    }
}

static struct connection *find(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

bool connection_begin_request(struct MHD_Connection *connection)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&all.lock);
    struct connection *self = find(connection);
    if (self->state != IDLE || all.busy >= all.max_busy)
        return false;
    set_state(self, BUSY);
    return true;
}

void connection_end_request(struct MHD_Connection *connection)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&all.lock);
    struct connection *self = find(connection);
    if (self && self->state != CLOSING)
        set_state(self, IDLE);
}
