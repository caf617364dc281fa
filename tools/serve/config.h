/* What a client sees of a stream's lines, zones and thresholds. */
#ifndef FOVEA_SERVE_CONFIG_H
#define FOVEA_SERVE_CONFIG_H

#include "edits.h"

/* The API's Config, for the steps that `edits` have made of those of the file. */
json_t *config_describe(const step_list *file, const json_t *edits, const step_list *running);

#endif
