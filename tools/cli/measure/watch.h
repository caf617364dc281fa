/* What `run` can keep of each step: a profile, a trace and a dump. */
#ifndef FOVEA_CLI_MEASURE_WATCH_H
#define FOVEA_CLI_MEASURE_WATCH_H

#include "measure/dump.h"

struct watch_options {
    gboolean profile;
    char *trace;
    struct dump_options dump;
};

struct watch;

struct watch *watch_new(const fv_pipeline *pipeline);

/* Once the pipeline's streams have been added, and before they start. */
fv_status watch_start(struct watch *watch, const struct watch_options *options,
                      fv_manager *manager);

/* Tells a stream's profile, if one was asked for. */
void watch_say_profile(const struct watch *watch, size_t stream, fv_manager *manager);

/* Frees it, once the streams have ended. False if a file is incomplete, which has been logged. */
bool watch_finish(struct watch *watch);

#endif
