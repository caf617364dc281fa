#include "stream/ticket.h"

#include "base/base.h"

#include <fovea-private/binding.h>

struct fv_ticket {
    GMutex lock;
    GCond completed;
    fv_status status; /* FV_TIMEOUT until it completes */
    fv_packet *result;
    char *error;
    fv_ticket_fn on_done;
};

fv_ticket *fv_ticket_new(void)
{
    fv_ticket *ticket = g_atomic_rc_box_new0(fv_ticket);
    ticket->status = FV_TIMEOUT;
    return g_atomic_rc_box_acquire(ticket);
}

static void clear_ticket(void *data)
{
    fv_ticket *ticket = data;
    fv_packet_free(ticket->result);
    g_free(ticket->error);
    g_mutex_clear(&ticket->lock);
    g_cond_clear(&ticket->completed);
}

void fv_ticket_free(fv_ticket *ticket)
{
    if (ticket)
        g_atomic_rc_box_release_full(ticket, clear_ticket);
}

static void complete(fv_ticket *ticket, fv_status status, fv_packet *result, const char *error)
{
    g_mutex_lock(&ticket->lock);
    ticket->status = status;
    ticket->result = result;
    ticket->error = g_strdup(error);
    g_cond_broadcast(&ticket->completed);
    const fv_ticket_fn on_done = ticket->on_done;
    g_mutex_unlock(&ticket->lock);
    if (on_done)
        on_done(ticket);
    fv_ticket_free(ticket);
}

void fv_ticket_on_done(fv_ticket *ticket, fv_ticket_fn callback)
{
    g_mutex_lock(&ticket->lock);
    ticket->on_done = callback;
    const bool done = ticket->status != FV_TIMEOUT;
    g_mutex_unlock(&ticket->lock);
    if (done)
        callback(ticket);
}

void fv_ticket_fulfil(fv_ticket *ticket, fv_packet *result)
{
    complete(ticket, FV_OK, result, NULL);
}

void fv_ticket_abandon(fv_ticket *ticket, const char *error)
{
    complete(ticket, error ? FV_FAILED : FV_END, NULL,
             error ? error : "the stream stopped before this input had a result");
}

fv_status fv_ticket_wait(fv_ticket *ticket, double timeout, fv_packet **result)
{
    const int64_t deadline = fv_deadline(timeout);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ticket->lock);
    while (ticket->status == FV_TIMEOUT &&
           fv_wait_until(&ticket->completed, &ticket->lock, deadline))
        continue;
    *result = g_steal_pointer(&ticket->result);
    if (ticket->status == FV_TIMEOUT)
        return fv_fail(FV_TIMEOUT, "the result is not ready yet");
    if (ticket->status != FV_OK)
        return fv_fail(ticket->status, "%s", ticket->error);
    return *result ? FV_OK : fv_fail(FV_INVALID, "this ticket has already given its result");
}
