/* One stream's steps, state and error, which all the rest of this folder works on. */
#ifndef FOVEA_STREAM_STREAM_H
#define FOVEA_STREAM_STREAM_H

#include "job/job.h"
#include "job/state_file.h"
#include "stream/bounded_queue.h"
#include "stream/retry.h"

#include <fovea/fovea.h>

/* What the events have told of a sink. */
struct fv_told_outage {
    int64_t since; /* on the monotonic clock; 0 while it is up */
    int64_t dropped_before;
};

typedef struct fv_stream {
    const char *name;
    fv_node *source;
    GPtrArray *pipelines; /* all that it has run, since results and statistics point into them */

    /* A swap changes these, on the stream's thread and with no frame in flight. Threads other than
     * the steps' read them under `steps_lock` or `swapping`. */
    const fv_graph *graph;
    fv_node **nodes;   /* one for each step */
    fv_retry *retries; /* the same */
    GRWLock steps_lock;
    GMutex swapping;
    struct fv_swap *_Atomic swap; /* that waits for the stream to pause, or NULL */
    atomic_bool paused;           /* so the end that its steps see is not the stream's */

    fv_bounded_queue *inbox, *outbox; /* NULL without an `input` or an `output` step */
    bool has_worked;                  /* before fv_manager_renew() */
    fv_result_fn on_result;           /* set only before the start */
    fv_step_fn on_step;
    void *on_result_user, *on_step_user;
    fv_progress *progress;  /* NULL unless it is of a job */
    atomic_bool cut_short;  /* it was asked to drain or stop */
    atomic_bool is_service; /* fv_manager_keep_outputs() */
    atomic_bool removed;    /* fv_manager_mark_removed() */
    atomic_int value_requests;

    /* The stream's thread's own. */
    int64_t next_index;
    int64_t first_index; /* since it restarted */
    bool writers_started;
    struct fv_told_outage *outages; /* for each step */
    GPtrArray *carried_events;      /* the last ones of the steps that a swap took out */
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
    GQueue ticketed; /* the frames whose tickets are open */
    int32_t frames_in_flight;
    int64_t transit; /* microseconds that the latest live frame took through the steps; or 0 */
    int32_t stages;  /* threads that packets pass through */
    size_t steps_ended;
} fv_stream;

fv_stream *fv_stream_new(const fv_pipeline *pipeline, const fv_graph *graph);
fv_stream *fv_stream_ref(fv_stream *stream);
void fv_stream_unref(fv_stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_stream, fv_stream_unref)

fv_stream_statistics fv_stream_read_statistics(fv_stream *stream);

/* The step that has been in one call for too long, or NULL. */
const char *fv_stream_stuck_step(fv_stream *stream);

/* The stream's error, or NULL while it has none. */
const char *fv_stream_error(fv_stream *stream);

/* As fv_manager_fault(). */
char *fv_stream_fault(fv_stream *stream);

/* Takes what a node's call returned: anything but FV_OK ends the stream, and a failure fails it. */
void fv_stream_handle_status(fv_stream *stream, fv_status status);

#endif
