/* Outputs that need a heavy or optional library keep that part in a module of its own, which is
 * loaded only when a pipeline names the step. */
#ifndef FOVEA_SINK_MODULE_H
#define FOVEA_SINK_MODULE_H

#include <fovea/plugin.h>

/* A module's one symbol: a table of functions, whose type its step knows. */
#define MODULE_TABLE(type) FV_API const type fv_output_table

struct module {
    const char *name;    /* its step's */
    const char *library; /* that it needs */
};

/* Fails as fv_node_reject() does, saying what to install, so that it suits a `check`. */
FV_MUST_CHECK fv_status module_load(fv_node *node, struct module module, const void **table);

#endif
