/* Results from pipelines that were written for the command, and so have no `output` step. */
#ifndef FOVEA_CAPTURE_H
#define FOVEA_CAPTURE_H

#include <fovea/pipeline.h>

FV_BEGIN_DECLS

/* Makes the application the reader of a pipeline's results. A stream with no `output` gains one
 * that joins its branches, so a frame arrives once, and after every step has finished with it.
 * Steps that would write lines to standard output write none.
 *
 * This is the one change that a pipeline allows: make it before any other use. */
FV_API FV_MUST_CHECK fv_status fv_pipeline_capture_results(fv_pipeline *pipeline);

FV_END_DECLS

#endif
