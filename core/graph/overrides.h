/* Settings of the form STEP.PROPERTY=VALUE, which change a step where the file has no param. */
#ifndef FOVEA_GRAPH_OVERRIDES_H
#define FOVEA_GRAPH_OVERRIDES_H

#include "base/value.h"

#include <fovea-private/graph.h>

typedef struct fv_overrides fv_overrides;

fv_overrides *fv_overrides_new(fv_report *report);
void fv_overrides_free(fv_overrides *overrides);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_overrides, fv_overrides_free)

/* `target` is a step's or a plugin's name and then keys, joined by dots. The first added wins. */
void fv_overrides_add(fv_overrides *overrides, const char *target, const char *text);

/* Takes a tool's edits, which must outlive it. */
void fv_overrides_set_edits(fv_overrides *overrides, const fv_step_edit *edits, size_t count);

/* A step's map with the edits that are for it. */
const fv_value *fv_overrides_edit(const fv_overrides *overrides, const char *stream,
                                  size_t position, const fv_value *settings);

/* A step's map with the settings that name its plugin, or the step: as `name`, or as "name#2" if
 * `number` says that it is the second of that name. */
const fv_value *fv_overrides_apply(fv_overrides *overrides, const fv_plugin *plugin,
                                   const char *name, int number, const fv_value *settings);

/* Reports those that no step took. */
void fv_overrides_check_used(const fv_overrides *overrides);

#endif
