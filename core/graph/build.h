/* The stages that turn one stream's list of steps into a checked graph. Each reports what is wrong
 * and carries on with its best guess, so that one run finds every mistake. */
#ifndef FOVEA_GRAPH_BUILD_H
#define FOVEA_GRAPH_BUILD_H

#include "graph/graph.h"
#include "graph/registry.h"
#include "graph/scope.h"

/* steps.c: each step alone, disabled ones too, with its name and properties. */
GPtrArray *fv_steps_read(fv_scope *scope, const fv_registry *registry, const fv_value *list);

/* wiring.c: who reads from whom, and so the order of the graph's steps. */
void fv_graph_wire(fv_report *report, fv_graph *graph, const GPtrArray *steps);

/* flow.c: whether each step makes sense where it stands. */
void fv_graph_check_flow(fv_report *report, const fv_registry *registry, const fv_graph *graph);

/* device.c: reports a value of `device`, which may be NULL, that is wrong or unavailable. */
void fv_device_check(fv_report *report, const fv_value *device);

#endif
