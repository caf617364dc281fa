/* A running step's output paths: filling in their fields, and keeping them off earlier results. */
#ifndef FOVEA_GRAPH_OUTPUT_PATH_H
#define FOVEA_GRAPH_OUTPUT_PATH_H

#include "graph/graph.h"

/* Ends in NULL. */
extern const char *const fv_path_fields[];

/* Whether it is set to add to the files of earlier runs. */
bool fv_step_appends(const fv_step *step);

#endif
