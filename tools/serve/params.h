/* The params of a stream that a request added: shown without passwords, and changed. `pipeline` is
 * the API's Pipeline. */
#ifndef FOVEA_SERVE_PARAMS_H
#define FOVEA_SERVE_PARAMS_H

#include "context.h"

json_t *params_show(const json_t *pipeline, json_t *params);

/* Sets those in `changes`, and drops those that are null there. One that is as it is shown stays.
 * Whether the values are allowed is for template_load(). */
FV_MUST_CHECK fv_status params_change(const json_t *pipeline, json_t *params, json_t *changes);

#endif
