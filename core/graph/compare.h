/* Whether steps of two loads are the same. */
#ifndef FOVEA_GRAPH_COMPARE_H
#define FOVEA_GRAPH_COMPARE_H

#include "graph/graph.h"

/* They have one plugin and device, and one name before any patch. */
bool fv_step_same_kind(const fv_step *step, const fv_step *other);

/* And names, whatever they read from. */
bool fv_step_same_settings(const fv_step *step, const fv_step *other);

#endif
