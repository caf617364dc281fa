/* Pipeline templates: the files that the server was given, which are all that a request can start.
 */
#ifndef FOVEA_SERVE_TEMPLATES_H
#define FOVEA_SERVE_TEMPLATES_H

#include "context.h"

struct pipeline_template {
    char *name;
    const char *file;
    GStrv settings;
    json_t *description;
    fv_pipeline *at_start; /* NULL if it lacks a param, and so waits for requests */
};

FV_MUST_CHECK fv_status templates_read(const struct serve_options *options, GPtrArray **templates);

/* NULL if there is none. */
const struct pipeline_template *templates_find(const GPtrArray *templates, const char *name);

/* Loads one stream for a request. `own_name` says that this server has run the pipeline under that
 * name before, so that the files which the name leads to are the stream's own. */
FV_MUST_CHECK fv_status template_load(const struct pipeline_template *tmpl,
                                      const struct serve_options *options, const char *name,
                                      bool own_name, GStrv params, fv_pipeline **pipeline);

#endif
