/* The C half of a step in Python. */
#ifndef FOVEA_GRAPH_PYTHON_STEP_H
#define FOVEA_GRAPH_PYTHON_STEP_H

#include <fovea-private/python.h>

/* NULL for a step in C. */
const fv_python_definition *fv_python_definition_of(const fv_plugin *plugin);

#endif
