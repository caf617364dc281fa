/* The stages that turn one stream's list of steps into a checked graph. Each reports what is wrong
 * and carries on with its best guess, so that one run finds every mistake. */
#ifndef FOVEA_GRAPH_BUILD_H
#define FOVEA_GRAPH_BUILD_H

#include "graph/graph.h"
#include "graph/registry.h"
#include "graph/scope.h"

/* What the nearest `device` says: the file's, a stream's or a step's. */
struct fv_device_choice {
    enum {
        FV_DEVICE_AUTO,
        FV_DEVICE_CPU,
        FV_DEVICE_CUDA,
    } kind;
    int32_t number;
    fv_place place;
    bool forced; /* by the application, over what the file says */
    bool check_only;
};

/* device.c: the first narrows the choice by a value of `device`, which may be NULL. The second
 * gives a GPU's number or FV_CPU, and reports a GPU that was asked for and is not there. What it
 * gives for `auto` holds only until the third, which picks one device for a stream's steps. */
void fv_device_read(fv_report *report, const fv_value *value, struct fv_device_choice *choice);
int32_t fv_device_resolve(fv_report *report, struct fv_device_choice choice);
void fv_device_settle(fv_report *report, const GPtrArray *steps);

/* steps.c: each step alone, disabled ones too, with its name, properties and device. */
GPtrArray *fv_steps_read(fv_scope *scope, const fv_registry *registry, const fv_value *list,
                         struct fv_device_choice device);

/* Adds the name of a step, as it is written, to those of the steps before it. Gives 1 for the first
 * of that name, 2 for the second, and so on. */
int fv_step_note_name(fv_scope *scope, const fv_value *item, GPtrArray *names);

/* wiring.c: who reads from whom, and so the order of the graph's steps. */
void fv_graph_wire(fv_report *report, fv_graph *graph, const GPtrArray *steps);

/* dataflow.c: whether each step makes sense where it stands. */
void fv_graph_check_dataflow(fv_report *report, const fv_registry *registry, const fv_graph *graph);

#endif
