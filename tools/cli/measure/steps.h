/* What the steps of a loaded pipeline are, and how they are set. */
#ifndef FOVEA_CLI_MEASURE_STEPS_H
#define FOVEA_CLI_MEASURE_STEPS_H

#include "cli.h"
#include "measure/json.h"

struct step {
    const fv_plugin *plugin;
    const char *name, *stream;
    size_t index;
    size_t position; /* this and the next two are as in fv_step_info */
    uint32_t flags;
    const char *input_property;
    json_t *settings;
};

/* Every `struct step` of every stream, in order. Valid as long as the pipeline. */
GPtrArray *steps_of(const fv_pipeline *pipeline);

/* NULL if its plugin has none of that name. */
const fv_property *step_property(const struct step *step, const char *name);

/* What the file or a setting gave the key, with a list as "[a, b]"; NULL if nothing did. */
const char *step_setting(const struct step *step, const char *key);
double step_number(const struct step *step, const char *key, double otherwise);

bool step_runs_model(const struct step *step);

#endif
