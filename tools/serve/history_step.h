/* The `history` step that the server adds to a stream, to keep its alerts' snapshots and clips. */
#ifndef FOVEA_SERVE_HISTORY_STEP_H
#define FOVEA_SERVE_HISTORY_STEP_H

#include <fovea/pipeline.h>

/* Adds none if the stream has no alerts, or has its own for that data folder; nor, with a warning,
 * if no one image lacks all that the stream's steps may hide. */
void history_step_add(fv_pipeline *pipeline, size_t stream, const char *folder);

#endif
