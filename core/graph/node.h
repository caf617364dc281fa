/* A step at work: its plugin's state, and the rules by which packets meet it. No threads here. */
#ifndef FOVEA_GRAPH_NODE_H
#define FOVEA_GRAPH_NODE_H

#include "data/packet.h"
#include "data/queue.h"
#include "data/track_table.h"
#include "graph/graph.h"

#include <fovea/notify.h>

#define FV_UNEXPLAINED "it failed without saying why"

/* What keeps a step's output paths apart. */
struct fv_path_memory {
    int64_t last_utc;       /* of the last path with {utc}, in milliseconds */
    char *wanted, *granted; /* the last path with {frame} on a live stream, and its free name */
    GHashTable *rotated;    /* the paths that were rotated since the step's start */
};

/* What core knows of a running step's files, and keeps for it from one run to the next. Under the
 * node's lock while the step runs. The arrays and sets own their text. */
struct fv_resume_state {
    GPtrArray *files; /* a source's; NULL until they have been looked for */
    guint next_file;
    guint first_page;    /* where the latest file is first listed */
    bool has_videos;     /* so a file is not one frame, and none is skipped */
    int64_t first_frame; /* the number of files[0] */

    char *part_folder;   /* where outputs go instead, or NULL */
    char *latest;        /* the last output path that it was given, or NULL */
    GHashTable *begun;   /* the growing files that hold results of this job */
    GPtrArray *recalled; /* the notes of earlier runs */

    /* Since the last checkpoint. NULL unless a journal wants them. */
    GHashTable *grown, *folders;
    GPtrArray *notes;
};

struct fv_node {
    fv_pipeline *pipeline; /* NULL while the file is only being checked */
    /* A swap changes these two, beside any threads of the plugin's own. */
    const fv_graph *_Atomic graph;
    fv_step *_Atomic step;
    const char *stream; /* its name, at one address for all of its nodes */
    void *state;
    void *host;             /* the stream, for core's own steps */
    fv_queue *queue;        /* set before the start, unless the step is on the CPU */
    GPtrArray *models;      /* fv_model */
    fv_track_table *tracks; /* NULL unless the plugin has asked for a track's state */
    int64_t totals[FV_NODE_TOTALS];
    const char *rejected_property;
    char *title;        /* for messages: its place, stream and name */
    char *full_title;   /* the same with its plugin */
    bool live, serial;  /* the first, only of a source */
    bool keeps_outputs; /* those of earlier runs, even if it is not live */
    atomic_bool on_live_stream, forbids_restart;
    atomic_int_fast64_t expected_frames, left_out, lost_packets;
    atomic_int_fast64_t calls, failures, dropped, busy_microseconds;
    /* Of a source's latest call, in microseconds. The second is negative until it is known. */
    int64_t waited, worked;
    atomic_int open_calls;
    atomic_int_fast64_t active_at; /* when a call last began or returned */
    struct fv_meter transfers;
    atomic_bool ran_on_cpu; /* its model or decoder, even if it has a queue */
    atomic_bool stopping;
    atomic_bool misconfigured; /* its last failure was FV_INVALID, which no retry would cure */
    atomic_bool ended;         /* it returned FV_END or failed the stream, and is called no more */

    GMutex lock;
    GCond stopped;
    bool needs_stop, running;
    bool started_before; /* it was reset */
    struct fv_path_memory paths;
    struct fv_resume_state resume;
    struct fv_state_file *state_file; /* NULL until it is needed; under the stream's lock */
    char *profile_note;
    char *outage; /* why its output is down, or NULL */

    /* Under a harness: the thread whose waits take no time, and how long they would have been. */
    GThread *_Atomic hurried_thread;
    double seconds_hurried;
};

/* Reports what the plugin's `check` finds, if the step's properties could all be read. */
void fv_node_check(fv_report *report, const fv_graph *graph, fv_step *step);

/* For how many seconds it has been in a call, with no other begun or ended; else 0. */
double fv_node_stall(const fv_node *node);

fv_node *fv_node_new(fv_pipeline *pipeline, const fv_graph *graph, fv_step *step, void *host);
void fv_node_free(fv_node *node);

/* Gives a node that has stopped the state that it had when it was new. It keeps its counts. */
void fv_node_reset(fv_node *node);

/* Has the plugin look for its files, unless they are known. */
FV_MUST_CHECK fv_status fv_node_find_files(fv_node *node);

/* These three give FV_OK, FV_END, or FV_FAILED with a message that names the step. */
FV_MUST_CHECK fv_status fv_node_start(fv_node *node);
FV_MUST_CHECK fv_status fv_node_drain(fv_node *node);

/* Whether the step is to be called for this packet. */
bool fv_node_concerns(const fv_node *node, fv_packet *packet);

/* Marks the packet as skipped or failed, as the plugin says; as abandoned unless it gives FV_OK. */
FV_MUST_CHECK fv_status fv_node_process(fv_node *node, fv_packet *packet);

/* In place of that: sends the packet on as it is. */
void fv_node_pass(const fv_node *node, fv_packet *packet);

/* From any thread, at any time. */
void fv_node_interrupt(fv_node *node);

void fv_node_stop(fv_node *node);

/* A copy of why its output is down, or NULL. */
char *fv_node_outage(fv_node *node);

/* The packet's first event that the step's `when` names, or if it has none, its first of all. */
const fv_event *fv_node_find_event(const fv_node *node, const fv_packet *packet);

#endif
