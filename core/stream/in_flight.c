#include "stream/in_flight.h"

#include "stream/ticket.h"

#include <fovea-private/state.h>

enum {
    LONGEST_LIVE_TRANSIT = 200000, /* microseconds */
};

static atomic_int running_streams;

void fv_in_flight_count_streams(int32_t change)
{
    running_streams += change;
}

/* Those of its own file may not have started yet. */
int32_t fv_node_core_share(const fv_node *node)
{
    const int32_t streams =
        MAX(node->pipeline ? (int32_t)node->pipeline->graphs->len : 1, running_streams);
    return MAX(1, fv_thread_count() / MAX(1, streams));
}

fv_frame_in_flight *fv_in_flight_new(fv_stream *stream)
{
    fv_frame_in_flight *in_flight = g_atomic_rc_box_new0(fv_frame_in_flight);
    in_flight->stream = stream;
    return in_flight;
}

fv_frame_in_flight *fv_in_flight_ref(fv_frame_in_flight *in_flight)
{
    return g_atomic_rc_box_acquire(in_flight);
}

static bool is_lagging(const fv_stream *stream)
{
    return stream->transit > LONGEST_LIVE_TRANSIT;
}

/* A frame for each of its threads and for its share of the model workers. A file's stream has one
 * more, ready for the next worker that comes free; in a live one that would only add delay. Behind
 * a slow step, so would the frames for the other threads, which all come to wait there; so a live
 * stream has those only once a frame has been through quickly. */
static int32_t room_for(const fv_stream *stream)
{
    const int32_t streams = MAX(1, running_streams);
    const int32_t workers = (fv_thread_count() + streams - 1) / streams;
    if (!stream->source->live)
        return stream->stages + workers + 1;
    const bool quick = stream->transit > 0 && !is_lagging(stream);
    return quick ? stream->stages + workers - 1 : workers;
}

bool fv_in_flight_reserve(fv_stream *stream)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    while (stream->frames_in_flight >= room_for(stream))
        g_cond_wait(&stream->changed, &stream->lock);
    stream->frames_in_flight++;
    return is_lagging(stream);
}

void fv_in_flight_dispatch(fv_frame_in_flight *in_flight)
{
    in_flight->admitted = true;
    in_flight->dispatched_at = g_get_monotonic_time();
}

void fv_in_flight_admit(fv_frame_in_flight *in_flight)
{
    fv_in_flight_reserve(in_flight->stream);
    in_flight->admitted = true;
}

void fv_in_flight_give_ticket(fv_frame_in_flight *in_flight, fv_ticket *ticket)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&in_flight->stream->lock);
    in_flight->ticket = ticket;
    in_flight->had_ticket = true;
    g_queue_push_tail(&in_flight->stream->ticketed, in_flight);
}

fv_ticket *fv_in_flight_take_ticket(fv_frame_in_flight *in_flight)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&in_flight->stream->lock);
    g_queue_remove(&in_flight->stream->ticketed, in_flight);
    return g_steal_pointer(&in_flight->ticket);
}

void fv_in_flight_abandon_tickets(fv_stream *stream)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    for (fv_frame_in_flight *in_flight; (in_flight = g_queue_pop_head(&stream->ticketed));)
        fv_ticket_abandon(g_steal_pointer(&in_flight->ticket), stream->error);
}

void fv_in_flight_record_outcome(fv_frame_in_flight *in_flight, const fv_packet *packet)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&in_flight->stream->lock);
    in_flight->failed |= packet->frame.error != NULL;
    in_flight->seen |= !packet->frame.skipped;
    in_flight->abandoned |= packet->abandoned;
    in_flight->objects = MAX(in_flight->objects, packet->objects->len);
}

struct saved_state {
    fv_state_file *file;
    char *line;
};

static void free_saved_state(void *data)
{
    g_free(((struct saved_state *)data)->line);
    g_free(data);
}

static fv_state_file *state_file_of(fv_node *node, const char *key)
{
    fv_stream *stream = node->host;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    fv_state_file **file = &node->state_file;
    return *file ? *file : (*file = fv_state_file_new(node, key, false));
}

void fv_node_set_state_key(fv_node *node, const char *key)
{
    if (node->on_live_stream)
        state_file_of(node, key);
}

char *fv_node_load_state(fv_node *node)
{
    return node->on_live_stream ? fv_state_file_read(state_file_of(node, NULL)) : NULL;
}

void fv_node_save_state(fv_node *node, const fv_packet *packet, const char *line)
{
    if (node->on_live_stream && !packet)
        fv_state_file_write(state_file_of(node, NULL), line);
    fv_frame_in_flight *in_flight = packet ? packet->in_flight : NULL;
    if (!node->on_live_stream || !in_flight)
        return;
    const struct saved_state state = {state_file_of(node, NULL), g_strdup(line)};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&in_flight->stream->lock);
    if (!in_flight->states)
        in_flight->states = g_ptr_array_new_with_free_func(free_saved_state);
    g_ptr_array_add(in_flight->states, g_memdup2(&state, sizeof state));
}

/* Only now, so that a crash finds a count either in the outputs or still in the state. */
static void store_states(fv_frame_in_flight *in_flight)
{
    g_autoptr(GPtrArray) states = in_flight->states;
    for (guint i = 0; states && !in_flight->abandoned && !in_flight->unwritten && i < states->len;
         i++) {
        const struct saved_state *state = states->pdata[i];
        fv_state_file_write(state->file, state->line);
    }
}

static void settle(void *data)
{
    fv_frame_in_flight *in_flight = data;
    fv_stream *stream = in_flight->stream;
    fv_ticket *ticket = fv_in_flight_take_ticket(in_flight);
    if (ticket)
        fv_ticket_abandon(ticket, fv_stream_error(stream));
    store_states(in_flight);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&stream->lock);
    fv_stream_statistics *statistics = &stream->statistics;
    if (in_flight->has_frame && !in_flight->admitted) {
        statistics->dropped++;
    } else if (in_flight->has_frame && !in_flight->abandoned && !in_flight->replayed) {
        statistics->frames++;
        statistics->failed += in_flight->failed;
        statistics->skipped += !in_flight->seen;
        statistics->objects += (int64_t)in_flight->objects;
    }
    stream->abandoned_some |= in_flight->has_frame && in_flight->abandoned;
    if (in_flight->seen && in_flight->dispatched_at)
        stream->transit = g_get_monotonic_time() - in_flight->dispatched_at;
    stream->frames_in_flight -= in_flight->admitted;
    g_cond_broadcast(&stream->changed);
}

void fv_in_flight_unref(fv_frame_in_flight *in_flight)
{
    g_atomic_rc_box_release_full(in_flight, settle);
}
