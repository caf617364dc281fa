/* Output paths: filling them in, and keeping them off inputs and off each other. */
#ifndef FOVEA_GRAPH_OUTPUTS_H
#define FOVEA_GRAPH_OUTPUTS_H

#include "graph/graph.h"

/* Protects what the steps read, and reports what is wrong with what they write. */
void fv_pipeline_check_outputs(fv_report *report, fv_pipeline *pipeline);

/* The values of a step's path properties of one type, less /dev/null. */
GPtrArray *fv_step_paths(const fv_step *step, fv_property_type type);

/* Such a step starts only once there is a packet. */
bool fv_step_writes_files(const fv_step *step);

/* A pipe or a device, or /dev/stdout wherever that leads; and whether that, or "-". */
bool fv_path_is_special(const char *path);
bool fv_output_is_stream(const char *path);

#endif
