/* Large jobs over files: carrying on after a crash, and doing a stream in parts. */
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

/* Calls `callback` with each file of a stream that makes one frame of each, in order; for a video,
 * never. FV_INVALID if the stream cannot be done in parts, because it is live or because a step
 * sends out what a second try would double. */
typedef void (*fv_file_fn)(const char *path, void *user);
FV_API FV_MUST_CHECK fv_status fv_pipeline_list_files(const fv_pipeline *pipeline, size_t stream,
                                                      fv_file_fn callback, void *user);

typedef struct fv_part {
    size_t struct_size;
    const char *const *files; /* some of those listed, ending in NULL; NULL for the whole stream */
    int64_t first_frame;      /* the number of the first of them */
    /* Outputs go here instead: each to FOLDER/STEP/PATH, by its step's index and its absolute path.
     * Standard output has the path "/-". */
    const char *folder;
} fv_part;

/* Makes a stream that has not started do a part of its work. */
FV_API FV_MUST_CHECK fv_status fv_manager_set_part(fv_manager *manager, const char *stream,
                                                   const fv_part *part);

FV_END_DECLS

#endif
