/* What `run` can keep of each step: a profile, a trace and a dump. */
#ifndef FOVEA_CLI_MEASURE_MONITOR_H
#define FOVEA_CLI_MEASURE_MONITOR_H

#include "measure/dump.h"

struct monitor_options {
    gboolean profile;
    char *trace;
    struct dump_options dump;
};

struct monitor;

struct monitor *monitor_new(const fv_pipeline *pipeline);

/* Once the pipeline's streams have been added, and before they start. */
fv_status monitor_start(struct monitor *monitor, const struct monitor_options *options,
                        fv_manager *manager);

/* Tells a stream's profile, if one was asked for. */
void monitor_say_profile(const struct monitor *monitor, size_t stream, fv_manager *manager);

/* Frees it, once the streams have ended. False if a file is incomplete, which has been logged. */
bool monitor_finish(struct monitor *monitor);

#endif
