/* The events that steps declare in their `check`, before any is raised. */
#ifndef FOVEA_GRAPH_DECLARED_H
#define FOVEA_GRAPH_DECLARED_H

#include "graph/graph.h"

/* After the step's `check`: puts those of its inputs before its own, and leaves all to the arena.
 */
void fv_step_gather_declared(fv_arena *arena, fv_step *step);

#endif
