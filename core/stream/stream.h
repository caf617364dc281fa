/* One stream from its start to its end. It has a thread of its own, which starts the steps, runs
 * the source and tears everything down, so that a stuck plugin holds up no one else. */
#ifndef FOVEA_STREAM_STREAM_H
#define FOVEA_STREAM_STREAM_H

#include "stream/mailbox.h"
#include "stream/retry.h"
#include "stream/state_file.h"

#include <fovea/fovea.h>

typedef struct fv_stream {
    fv_pipeline *pipeline;
    const fv_graph *graph;
    fv_node **nodes;            /* one for each step */
    fv_retry *retries;          /* the same */
    fv_state_file **states;     /* the same; NULL for a step that keeps none */
    fv_mailbox *inbox, *outbox; /* NULL without an `input` or an `output` step */
    fv_result_fn on_result;     /* set only before the start */
    fv_step_fn on_step;
    void *on_result_user, *on_step_user;
    struct fv_progress *progress; /* NULL unless it is of a job */
    atomic_bool cut_short;        /* it was asked to drain or stop */

    /* The stream's thread's own. */
    int64_t next_index;
    int64_t first_index; /* since it restarted */
    bool writers_started;
    struct fv_told_outage *outages; /* for each step */
    char *restart_reason;           /* until an event has told it */

    GMutex lock; /* guards the rest */
    GCond changed;
    fv_stream_statistics statistics;
    char *error; /* the first, which then lasts until the stream restarts */
    char *restart_error;
    bool source_ended;   /* by itself, or at a step's wish, before any failure or request */
    bool abandoned_some; /* frames */
    int64_t started_at;
    GThread *thread; /* until someone has waited for it */
    GQueue ticketed; /* the flights whose tickets are open */
    int32_t in_flight;
    int64_t transit; /* microseconds that the latest live frame took through the steps; or 0 */
    int32_t stages;  /* threads that packets pass through */
    size_t steps_ended;
} fv_stream;

/* One frame on its way through the steps, shared by its packets on all branches. */
typedef struct fv_flight {
    fv_stream *stream;
    fv_ticket *ticket; /* under the stream's lock */
    bool had_ticket;
    atomic_bool unwritten; /* it is the last, and a sink that is down has missed its events */
    bool replayed;         /* an earlier run has written its results */
    bool admitted;         /* it counts against the frames in flight */
    int64_t boarded_at;    /* when it left a live source's backlog */
    /* What became of it, under the stream's lock. */
    bool has_frame, failed, seen, abandoned;
    size_t objects;
    GPtrArray *states; /* that steps have saved with it, or NULL */
} fv_flight;

fv_stream *fv_stream_new(const fv_pipeline *pipeline, const fv_graph *graph);
fv_stream *fv_stream_ref(fv_stream *stream);
void fv_stream_unref(fv_stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_stream, fv_stream_unref)

FV_MUST_CHECK fv_status fv_stream_observe(fv_stream *stream, fv_step_fn callback, void *user);
FV_MUST_CHECK fv_status fv_stream_start(fv_stream *stream);

/* Neither waits. */
void fv_stream_drain(fv_stream *stream);
void fv_stream_stop(fv_stream *stream);

FV_MUST_CHECK fv_status fv_stream_wait(fv_stream *stream, int64_t deadline);

fv_stream_statistics fv_stream_read_statistics(fv_stream *stream);

/* The stream's error, or NULL while it has none. */
const char *fv_stream_error(fv_stream *stream);

/* As fv_manager_fault(). */
char *fv_stream_fault(fv_stream *stream);

/* Takes what a node's call returned: anything but FV_OK ends the stream, and a failure fails it. */
void fv_stream_heed(fv_stream *stream, fv_status status);

/* fv_node_process(), with the consequences for the stream. */
void fv_stream_process(fv_stream *stream, fv_node *node, fv_packet *packet, fv_flight *flight);

/* A step has had its last packet. */
void fv_stream_end_step(fv_stream *stream, fv_node *node);

/* play.c: the stream's thread, which consumes a reference; and the end of a stream that has none.
 */
void *fv_stream_play(void *stream);
void fv_stream_conclude(fv_stream *stream);

/* outages.c: raises on a live source's packet what has happened to its stream's sinks, and to the
 * stream itself, since the last one. */
struct fv_told_outage {
    int64_t since; /* on the monotonic clock; 0 while the sink is up */
    int64_t dropped_before;
};
void fv_stream_tell_outages(fv_stream *stream, fv_packet *packet);

/* flight.c */
fv_flight *fv_flight_new(fv_stream *stream);
fv_flight *fv_flight_ref(fv_flight *flight);
void fv_flight_unref(fv_flight *flight);

/* Waits until the stream has room for one more frame in flight. */
void fv_flight_admit(fv_flight *flight);

/* The same in two steps, for a live frame that is chosen in between. The first tells whether frames
 * are taking so long that only the newest is worth sending. */
bool fv_flight_reserve(fv_stream *stream);
void fv_flight_board(fv_flight *flight);

/* Whoever takes the ticket must complete it; NULL if it has none, or no longer. */
void fv_flight_give_ticket(fv_flight *flight, fv_ticket *ticket);
fv_ticket *fv_flight_take_ticket(fv_flight *flight);

/* Completes the tickets of the frames in flight, which a stuck plugin might never let go of. */
void fv_flight_abandon_tickets(fv_stream *stream);

/* Notes the state of a packet at the end of a branch. */
void fv_flight_land(fv_flight *flight, const fv_packet *packet);

/* Streams that are running share the cores, and so each needs fewer frames in flight. */
void fv_flight_count_streams(int32_t change);

#endif
