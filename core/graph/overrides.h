/* Settings of the form STEP.PROPERTY=VALUE, which change a step where the file has no param. */
#ifndef FOVEA_GRAPH_OVERRIDES_H
#define FOVEA_GRAPH_OVERRIDES_H

#include "base/value.h"

typedef struct fv_overrides fv_overrides;

fv_overrides *fv_overrides_new(fv_report *report);
void fv_overrides_free(fv_overrides *overrides);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_overrides, fv_overrides_free)

/* `target` is a step's or a plugin's name and then keys, joined by dots. The first added wins. */
void fv_overrides_add(fv_overrides *overrides, const char *target, const char *text);

/* A step's map with the settings that name the step, or its plugin. `name` may be NULL. */
const fv_value *fv_overrides_apply(fv_overrides *overrides, const char *plugin, const char *name,
                                   const fv_value *settings);

/* Reports those that no step took. */
void fv_overrides_check_used(const fv_overrides *overrides);

#endif
