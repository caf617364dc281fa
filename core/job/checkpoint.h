/* How far one stream of a job has come, and writing that to its journal. */
#ifndef FOVEA_JOB_CHECKPOINT_H
#define FOVEA_JOB_CHECKPOINT_H

#include "graph/node.h"
#include "job/journal.h"

#include <fovea/job.h>

/* An entry without this key is from a release that read files in byte order, and one page of each.
 */
#define FV_ENTRY_HAS_PAGES "pages"

/* What the streams share. */
typedef struct fv_job {
    fv_job_options options;
    int64_t began; /* on the monotonic clock */
    GMutex describing;
    GHashTable *digests;

    GMutex lock; /* guards the rest */
    GCond changed;
    guint count, ended, unfinished;
    GPtrArray *journals; /* of the streams that have finished, if they are to go with the last */
} fv_job;

struct fv_frame_counts {
    int64_t frames, failed;
};

/* From its stream's start, only that stream's thread uses it. */
typedef struct fv_progress {
    const fv_graph *graph;
    fv_node **nodes;
    fv_job *job;
    guint place;    /* in the order of starting */
    bool cancelled; /* under the job's lock */
    bool recording;
    bool midway;         /* it can be resumed from a checkpoint */
    bool replays;        /* but then its steps have to see the finished frames again */
    bool resends;        /* as do outputs that are not files, of finished inputs too */
    int64_t frames_read; /* with those of the inputs that were skipped */
    json_t *parting;     /* the entry of an interruption, until the outputs are finished */
    fv_journal *journal; /* NULL until it is needed */
    json_t *fingerprint; /* the same */
    GPtrArray *inputs;   /* for each of the source's files, how an entry spells it */
    guint recorded;      /* of those */
    int64_t due; /* the next checkpoint, on the monotonic clock; 0 before the writers start */

    /* What earlier runs left. */
    bool finished;
    bool resumed; /* its outputs are put back as the journal has them, and not replaced */
    size_t entries;
    struct fv_frame_counts earlier;
    json_t *files; /* each growing file's last account */
} fv_progress;

FV_MUST_CHECK fv_status fv_progress_describe(fv_progress *progress);
void fv_progress_stamp_inputs(fv_progress *progress);

/* Whether each input is one frame. */
bool fv_progress_counts_inputs(const fv_progress *progress);

/* Before the writers start: puts the outputs back as the journal has them, or deletes the journal
 * of the outputs that are about to be replaced. */
FV_MUST_CHECK fv_status fv_progress_begin(fv_progress *progress);

/* For each packet of the source's: whether an earlier run has written its results. */
bool fv_progress_count_packet(fv_progress *progress, bool has_frame);

/* Whether a checkpoint would tell of new frames; and whether one is due. */
bool fv_progress_has_advanced(const fv_progress *progress);
bool fv_progress_is_due(const fv_progress *progress);

/* These want no frame in flight, and none abandoned. `done` are this run's, and `paused` is when
 * the source stopped for it. An interruption is noted before the last packet, and recorded once the
 * steps have stopped. */
FV_MUST_CHECK fv_status fv_progress_checkpoint(fv_progress *progress, struct fv_frame_counts done,
                                               int64_t paused);
void fv_progress_note_interruption(fv_progress *progress, struct fv_frame_counts done);
void fv_progress_record_interruption(fv_progress *progress);
FV_MUST_CHECK fv_status fv_progress_finish(fv_progress *progress, struct fv_frame_counts done);

#endif
