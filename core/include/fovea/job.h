/* Large jobs over files: carrying on after a crash. */
#ifndef FOVEA_JOB_H
#define FOVEA_JOB_H

#include <fovea/fovea.h>

FV_BEGIN_DECLS

typedef struct fv_job_options {
    size_t struct_size;
    bool resume;       /* carry on where the streams' journals end, and keep those afterwards */
    double checkpoint; /* seconds between a journal's entries; 0 for what costs about 1% */
    int32_t at_once;   /* streams that run together; the rest wait in order. 0 for all */
} fv_job_options;

/* fv_manager_add() of all the streams, which are then to be started together. Each that could be
 * resumed keeps a journal beside its outputs, until all have finished.
 *
 * With `resume`, it is FV_INVALID, and no file is touched, if a step cannot be resumed, or if the
 * pipeline, a model, a finished input or an output has changed. Without it, an unfinished job is
 * carried on if nothing has changed, and else begun again. `options` may be NULL. */
FV_API FV_MUST_CHECK fv_status fv_manager_add_job(fv_manager *manager, const fv_pipeline *pipeline,
                                                  const fv_job_options *options);

FV_END_DECLS

#endif
