/* Reading a stream's journal, and refusing it if the job is no longer the one that it tells of. */
#ifndef FOVEA_JOB_RESUME_H
#define FOVEA_JOB_RESUME_H

#include "job/checkpoint.h"

/* Changes no file. */
FV_MUST_CHECK fv_status fv_progress_recover(fv_progress *progress);

/* For a job that was not asked to resume: whether the stream's journal tells of work left undone;
 * and the same as above, but that a job which has changed begins again. */
bool fv_progress_was_interrupted(const fv_progress *progress);
FV_MUST_CHECK fv_status fv_progress_recover_unasked(fv_progress *progress);

#endif
