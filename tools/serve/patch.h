/* Judging a stream's edits by what a request may reach, and placing the steps that they add. */
#ifndef FOVEA_SERVE_PATCH_H
#define FOVEA_SERVE_PATCH_H

#include "edits.h"

#include <fovea-private/edits.h>

typedef struct patch {
    GArray *steps; /* fv_step_patch */
    GStringChunk *texts;
} patch;

/* The caller owns `*result` in any case. It points into `file` and `edits`. */
FV_MUST_CHECK fv_status patch_plan(const step_list *file, const json_t *edits, patch **result);
void patch_free(patch *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(patch, patch_free)

/* Takes out of `edits` those that the file or --set has since ruled out, so that a new `blur`, say,
 * is never held back by them. Adds them to `aside`, and why to `reasons`. */
void patch_set_aside(const step_list *file, json_t *edits, json_t *aside, json_t *reasons);

/* Why the stream cannot be given a step of that plugin, or NULL. */
char *patch_lock_on_adding(const step_list *file, const char *plugin);

#endif
