/* Pipeline templates: the files that the server was given, which are all that a request can start.
 */
#ifndef FOVEA_SERVE_TEMPLATES_H
#define FOVEA_SERVE_TEMPLATES_H

#include "context.h"

#include <fovea-private/edits.h>

struct pipeline_template {
    char *name;
    const char *file;
    GStrv settings;
    char **inputs;    /* for its own streams, or NULL */
    fv_pipeline *own; /* its own streams; NULL if it lacks a param, and so waits for requests */

    GMutex lock;
    json_t *description;
};

FV_MUST_CHECK fv_status templates_read(const struct serve_options *options, GPtrArray **templates);

/* NULL if there is none. */
const struct pipeline_template *templates_find(const GPtrArray *templates, const char *name);

/* Reads the file again. If that fails, the template stays as it was. */
FV_MUST_CHECK fv_status template_read(struct pipeline_template *tmpl,
                                      const struct serve_options *options);

/* The API's Pipeline, as the caller's own. */
json_t *template_describe(struct pipeline_template *tmpl);

/* The index in `own` of the stream of that name, or SIZE_MAX. */
size_t template_find_own(const struct pipeline_template *tmpl, const char *name);

/* Loads one stream: for a request, with its `params`; or if those are NULL, one of its own. */
FV_MUST_CHECK fv_status template_load(const struct pipeline_template *tmpl,
                                      const struct serve_options *options, const char *name,
                                      json_t *params, const fv_patch *patch,
                                      fv_pipeline **pipeline);

#endif
