/* Every call of every step, written as it ends, in the Trace Event format that Perfetto opens. */
#ifndef FOVEA_CLI_MEASURE_TRACE_H
#define FOVEA_CLI_MEASURE_TRACE_H

#include "cli.h"

struct trace;

fv_status trace_new(const char *path, const fv_pipeline *pipeline, struct trace **result);

/* On the thread that made the report. `stream` is its index in the pipeline. */
void trace_step(struct trace *trace, size_t stream, const fv_step_report *report);

/* Frees it. False if it could not be written, which has been logged. It takes NULL. */
bool trace_finish(struct trace *trace);

#endif
