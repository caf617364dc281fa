/* The events that steps declare in their `check`, before any is raised. */
#ifndef FOVEA_GRAPH_DECLARED_H
#define FOVEA_GRAPH_DECLARED_H

#include "graph/graph.h"

/* After the step's `check`: puts those of its inputs before its own, and leaves all to the arena.
 */
void fv_step_gather_declared(fv_arena *arena, fv_step *step);

/* As fv_node_declare_event() and fv_node_declared_events(). */
void fv_step_declare(fv_step *step, const fv_event *event, const fv_texts *objects);
const fv_event *const *fv_step_declared(const fv_step *step);

#endif
