/* Streams that keep journals, so that a later run can carry on.
 *
 * A checkpoint is taken while no frame is in flight, so every step has dealt with exactly the
 * inputs read so far. Their outputs reach the disk first, and the entry that tells of them after.
 * To resume, each growing file is cut back to the size in its last entry, and the source skips the
 * inputs of all entries. Whatever a later frame had written is thus cut off, or written anew.
 *
 * A video's finished frames are read again, and dropped. If a step remembers earlier frames, they
 * are replayed instead, past the writers that have their results. */
#ifndef FOVEA_STREAM_JOB_H
#define FOVEA_STREAM_JOB_H

#include "stream/journal.h"
#include "stream/stream.h"

#include <fovea/job.h>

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

/* One stream's. From its start, only its own thread uses it. */
typedef struct fv_progress {
    fv_job *job;
    guint place; /* in the order of starting */
    bool recording;
    bool midway;         /* it can be resumed from a checkpoint */
    bool replays;        /* but then its steps have to see the finished frames again */
    int64_t frames_read; /* with those of the inputs that were skipped */
    json_t *parting;     /* the entry of an interruption, until the outputs are finished */
    fv_journal *journal; /* NULL until it is needed */
    json_t *fingerprint; /* the same */
    GPtrArray *inputs;   /* for each of the source's files, how an entry spells it */
    guint recorded;      /* of those */
    int64_t due;         /* the next checkpoint, on the monotonic clock */

    /* What earlier runs left. */
    bool finished;
    bool resumed; /* its outputs are put back as the journal has them, and not replaced */
    size_t entries;
    int64_t frames_done;
    json_t *files; /* each growing file's last account */
} fv_progress;

/* job.c */

/* Makes new streams a job, and reads their journals if it is to be resumed. */
FV_MUST_CHECK fv_status fv_job_prepare(const GPtrArray *streams, const fv_job_options *options);

/* These take a stream that may be of no job. */
void fv_job_free_progress(fv_stream *stream);
void fv_job_wake(const fv_stream *stream);

/* Waits for the stream's turn. FV_END if it was stopped meanwhile, or has nothing left to do. */
FV_MUST_CHECK fv_status fv_job_enter(fv_stream *stream);

/* Once the steps have stopped, or if they never start. */
void fv_job_leave(fv_stream *stream);

/* checkpoint.c */
FV_MUST_CHECK fv_status fv_progress_describe(fv_stream *stream);
void fv_progress_stamp_inputs(fv_stream *stream);

/* Before the writers start: puts the outputs back as the journal has them, or deletes the journal
 * of the outputs that are about to be replaced. */
FV_MUST_CHECK fv_status fv_progress_begin(fv_stream *stream);

/* For each packet of the source's. False if it is to be dropped, since it was done before. */
bool fv_progress_admit(fv_stream *stream, fv_flight *flight);

/* Before the last packet, and once the steps have stopped: an interrupted stream's checkpoint. */
void fv_progress_note_interruption(fv_stream *stream);
void fv_progress_record_interruption(fv_stream *stream);

/* Between two frames: takes a checkpoint, if one is due. */
FV_MUST_CHECK fv_status fv_progress_advance(fv_stream *stream);

FV_MUST_CHECK fv_status fv_progress_finish(fv_stream *stream);

/* resume.c: reads and checks the journal, and changes no file. */
FV_MUST_CHECK fv_status fv_progress_recover(fv_stream *stream);

/* For a job that was not asked to resume: whether the stream's journal tells of work left undone;
 * and the same as above, but that a job which has changed begins again. */
bool fv_progress_was_interrupted(const fv_stream *stream);
FV_MUST_CHECK fv_status fv_progress_recover_unasked(fv_stream *stream);

/* part.c */
FV_MUST_CHECK fv_status fv_stream_set_part(fv_stream *stream, const fv_part *part);

#endif
