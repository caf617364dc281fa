/* What an untrusted client's settings and choice of name may reach. */
#ifndef FOVEA_GRAPH_UNTRUSTED_H
#define FOVEA_GRAPH_UNTRUSTED_H

#include "graph/registry.h"
#include "graph/scope.h"

struct fv_client {
    bool named_the_stream;
    const char *const *allowed_hosts;
    bool owns_outputs; /* see fv_patch */
};

/* Each reports what it refuses. */
bool fv_untrusted_check_name(fv_report *report, const char *name);

/* Checks the steps as they are written, before reading them opens any file. */
bool fv_untrusted_validate(fv_scope *scope, const fv_registry *registry, const fv_value *steps,
                           struct fv_client client);

bool fv_untrusted_may_fill(const fv_plugin *plugin, const fv_property *property);

#endif
