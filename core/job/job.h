/* Streams that keep journals, so that a later run can carry on.
 *
 * A checkpoint is taken while no frame is in flight, so every step has dealt with exactly the
 * inputs read so far. Their outputs reach the disk first, and the entry that tells of them after.
 * To resume, each growing file is cut back to the size in its last entry, and the source skips the
 * inputs of all entries. Whatever a later frame had written is thus cut off, or written anew.
 *
 * A video's finished frames are read again, and dropped. If a step remembers earlier frames, they
 * are replayed instead, past the writers that have their results. */
#ifndef FOVEA_JOB_JOB_H
#define FOVEA_JOB_JOB_H

#include "job/resume.h"

/* Makes a job of the fv_progress of new streams, and reads their journals. */
FV_MUST_CHECK fv_status fv_job_prepare(const GPtrArray *members, const fv_job_options *options);

fv_progress *fv_progress_new(const fv_graph *graph, fv_node **nodes);
void fv_progress_free(fv_progress *progress);

/* Waits for the stream's turn. FV_END if it was cancelled meanwhile, or has nothing left to do. */
FV_MUST_CHECK fv_status fv_job_enter(fv_progress *progress);

/* From any thread: ends that wait. */
void fv_job_cancel(fv_progress *progress);

/* Once the steps have stopped, or if they never start. `whole` if all of its work is done. */
FV_MUST_CHECK fv_status fv_job_leave(fv_progress *progress, bool whole,
                                     struct fv_frame_counts done);

#endif
