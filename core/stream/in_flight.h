/* The frames in flight: how many a stream has room for, and what became of each. */
#ifndef FOVEA_STREAM_IN_FLIGHT_H
#define FOVEA_STREAM_IN_FLIGHT_H

#include "stream/stream.h"

/* One frame on its way through the steps, shared by its packets on all branches. */
typedef struct fv_frame_in_flight {
    fv_stream *stream;
    fv_ticket *ticket; /* under the stream's lock */
    bool had_ticket;
    atomic_bool unwritten; /* it is the last, and a sink has lost its events */
    bool replayed;         /* an earlier run has written its results */
    bool admitted;         /* it counts against the frames in flight */
    int64_t dispatched_at; /* when it left a live source's leaky queue */
    /* What became of it, under the stream's lock. */
    bool has_frame, failed, seen, abandoned;
    size_t objects;
    GPtrArray *states; /* that steps have saved with it, or NULL */
} fv_frame_in_flight;

fv_frame_in_flight *fv_in_flight_new(fv_stream *stream);
fv_frame_in_flight *fv_in_flight_ref(fv_frame_in_flight *in_flight);
void fv_in_flight_unref(fv_frame_in_flight *in_flight);

/* Waits until the stream has room for one more frame in flight. */
void fv_in_flight_admit(fv_frame_in_flight *in_flight);

/* The same in two steps, for a live frame that is chosen in between. The first tells whether frames
 * are taking so long that only the newest is worth sending. */
bool fv_in_flight_reserve(fv_stream *stream);
void fv_in_flight_dispatch(fv_frame_in_flight *in_flight);

/* Whoever takes the ticket must complete it; NULL if it has none, or no longer. */
void fv_in_flight_give_ticket(fv_frame_in_flight *in_flight, fv_ticket *ticket);
fv_ticket *fv_in_flight_take_ticket(fv_frame_in_flight *in_flight);

/* Completes the tickets of the frames in flight, which a stuck plugin might never let go of. */
void fv_in_flight_abandon_tickets(fv_stream *stream);

/* Notes the state of a packet at the end of a branch. */
void fv_in_flight_record_outcome(fv_frame_in_flight *in_flight, const fv_packet *packet);

/* Streams that are running share the cores, and so each needs fewer frames in flight. */
void fv_in_flight_count_streams(int32_t change);

#endif
