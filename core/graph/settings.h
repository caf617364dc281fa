/* Params that are given from outside the file, as "name=value". */
#ifndef FOVEA_GRAPH_SETTINGS_H
#define FOVEA_GRAPH_SETTINGS_H

#include "graph/scope.h"

/* The map of FV_LAYER_SETTINGS. Those for a step go to `overrides`. */
const fv_value *fv_settings_read(fv_report *report, const char *const *settings,
                                 const fv_value *defaults, fv_overrides *overrides);

/* The map of FV_LAYER_UNTRUSTED. */
const fv_value *fv_settings_read_untrusted(const fv_scope *scope, const char *const *settings);

#endif
