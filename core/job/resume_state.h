/* The calls by which a plugin takes part in a job that is resumed or done in parts. */
#ifndef FOVEA_JOB_RESUME_STATE_H
#define FOVEA_JOB_RESUME_STATE_H

#include "graph/node.h"

#include <fovea-private/parts.h>

/* Makes a stream's nodes, which have not started, do a part of its work. */
FV_MUST_CHECK fv_status fv_nodes_set_part(fv_node *const *nodes, const fv_part *part);

#endif
