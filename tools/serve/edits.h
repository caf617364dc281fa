/* A stream's edits: how it differs from its file. They are a JSON array, as it is saved, with an
 * object for each step: its `step` in the file, or an id that starts with "+"; its `plugin`; its
 * `values`; and perhaps a `name`, or `removed`.
 */
#ifndef FOVEA_SERVE_EDITS_H
#define FOVEA_SERVE_EDITS_H

#include "step_list.h"

/* Whether they have that form. */
bool edits_are_sound(const json_t *edits);

/* The edit that is for a step of the file, or NULL. */
json_t *edits_find(const json_t *edits, const struct step *step);

bool edit_adds(const json_t *edit);
bool edit_removes(const json_t *edit);

/* What its step is called now. */
const char *edit_name(const json_t *edit);

/* Works one of the API's Changes into them. Whether the result is allowed is for patch.h. Any
 * pixels must lie within `frame_size`. */
FV_MUST_CHECK fv_status edits_change(json_t *edits, const step_list *file, json_t *change,
                                     fv_point frame_size);

void edits_drop_empty(json_t *edits);

/* Adds those of `others` that are for no step, and have no name, that `edits` has one for. */
void edits_merge(json_t *edits, const json_t *others);

#endif
