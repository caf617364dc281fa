/* Which of a stream's packets make its picture: the ends of its branches, joined frame by frame. */
#ifndef FOVEA_SERVE_BRANCHES_H
#define FOVEA_SERVE_BRANCHES_H

#include "context.h"

/* `steps` is from fv_pipeline_stream_to_json(). NULL if no step's image has been through every step
 * that replaces the source image, as `blur` does. */
struct branches *branches_new(const fv_pipeline *pipeline, size_t stream, const json_t *steps);
void branches_free(struct branches *self);

/* Whether the current image of what they give is one that a model made, with nothing drawn on it.
 */
bool branches_have_model_image(const struct branches *self);

/* The caller's own packet with all branches' results, if this report completes a frame; or NULL. */
fv_packet *branches_join(struct branches *self, const fv_step_report *report);

/* Lets go of the frames that some branch has yet to finish. */
void branches_forget(struct branches *self);

#endif
