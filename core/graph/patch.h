/* Applying an fv_patch to a stream as it is read. */
#ifndef FOVEA_GRAPH_PATCH_H
#define FOVEA_GRAPH_PATCH_H

#include "graph/graph.h"
#include "graph/registry.h"
#include "graph/scope.h"

/* The list of a stream's steps, with the new ones at its end. */
const fv_value *fv_patch_extend(const fv_scope *scope, const fv_value *list);

/* Notes which of the step's keys are fixed, and gives its map as patched. */
const fv_value *fv_patch_step(fv_scope *scope, const fv_registry *registry, fv_step *step,
                              const fv_plugin *plugin, const fv_value *settings);

/* Once the file's own steps are wired: renames them, and puts the new ones between them. `steps`
 * has both. */
void fv_patch_graph(const fv_scope *scope, fv_graph *graph, const GPtrArray *steps);

/* How many steps it adds. */
size_t fv_patch_new_steps(const fv_scope *scope);

#endif
