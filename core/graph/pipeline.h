/* The top of a pipeline file: its version, params, plugins and streams, and their copies. */
#ifndef FOVEA_GRAPH_PIPELINE_H
#define FOVEA_GRAPH_PIPELINE_H

#include "graph/graph.h"

#include <fovea-private/edits.h>

/* Checks a native file's values, and concludes the report. `root` is NULL if the report has an
 * error that says why. `options` has all of today's fields. */
FV_MUST_CHECK fv_status fv_pipeline_build(fv_report *report, const fv_value *root,
                                          const fv_load_options *options, const fv_step_edit *edits,
                                          size_t edit_count, const fv_patch *patch,
                                          fv_pipeline **result);

#endif
