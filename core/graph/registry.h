/* The plugins, decoders and engines that a pipeline can name. */
#ifndef FOVEA_GRAPH_REGISTRY_H
#define FOVEA_GRAPH_REGISTRY_H

#include "base/value.h"

#include <fovea/plugin.h>

/* The keys of a step's map that belong to core. */
#define FV_RESERVED_KEYS "name", "from", "enabled", "device", "when"

/* The descriptors are checked copies in the report's arena; their libraries stay loaded. */
typedef struct fv_registry {
    GPtrArray *plugins;  /* fv_plugin, by name */
    GPtrArray *decoders; /* fv_decoder, by name */
    GPtrArray *engines;  /* fv_engine, by name */
} fv_registry;

/* Core's own steps, then the libraries that `listed` names (it may be NULL), then what the
 * application has registered, then the libraries in FOVEA_PLUGIN_PATH, then the built-in ones. The
 * first of a name wins, so that a new built-in plugin never displaces a user's. */
fv_registry *fv_registry_new(fv_report *report, const fv_value *listed);

/* What one library holds, and nothing else. */
fv_registry *fv_registry_of_library(fv_report *report, const char *path);

void fv_registry_free(fv_registry *registry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_registry, fv_registry_free)

const fv_plugin *fv_registry_find(const fv_registry *registry, const char *name);
GPtrArray *fv_registry_names(const fv_registry *registry);

#endif
