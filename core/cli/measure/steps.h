/* What the steps of a loaded pipeline are, and how they are set. */
#ifndef FOVEA_CLI_MEASURE_STEPS_H
#define FOVEA_CLI_MEASURE_STEPS_H

#include "cli.h"

struct step {
    const fv_plugin *plugin;
    const char *name;
    size_t stream, index;
    char *description; /* a line for each setting */
};

/* Every `struct step` of every stream, in order. Valid as long as the pipeline. */
GPtrArray *steps_of(const fv_pipeline *pipeline);

/* NULL if its plugin has none of that name. */
const fv_property *step_property(const struct step *step, const char *name);

/* What the file or a setting gave the key, with a list as "[a, b]"; NULL if nothing did. */
char *step_setting(const struct step *step, const char *key);

bool step_runs_model(const struct step *step);
bool step_is_on_gpu(const struct step *step);

/* What a setting calls it. Unnamed steps of one plugin all go by that plugin's name. */
const char *step_address(const struct step *step);

#endif
