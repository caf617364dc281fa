/* A stream's latest frame, for the page. The stream only leaves a reference to it here: scaling and
 * encoding happen on the thread of whoever asks, once for all who ask. */
#ifndef FOVEA_SERVE_VIEW_H
#define FOVEA_SERVE_VIEW_H

#include "context.h"

enum view_size {
    VIEW_LARGE,
    VIEW_SMALL,
    VIEW_SIZE_COUNT,
};

/* The step whose packets to show: the one that knows most, among those whose image has been through
 * every step that replaces the source image, as `blur` does. SIZE_MAX if there is no such step.
 * `steps` is from fv_pipeline_stream_to_json(). */
size_t view_choose_step(const fv_pipeline *pipeline, size_t stream, const json_t *steps);

/* Whether the current image at that step is one that a model made, with nothing drawn on it. */
bool view_has_model_image(const fv_pipeline *pipeline, size_t stream, const json_t *steps,
                          size_t step);

/* With `current`, it shows the current image wherever that covers the source image. */
struct view *view_new(bool current);
void view_free(struct view *view);

void view_update(struct view *view, const fv_packet *packet);

/* Lets go of the frame, and takes no more. */
void view_close(struct view *view);

/* The latest frame as JSON, unless its `sequence` is `seen`: then it waits `seconds` for another,
 * and gives FV_TIMEOUT if none came. */
FV_MUST_CHECK fv_status view_take(struct view *view, enum view_size size, int64_t seen,
                                  double seconds, GBytes **json);

int64_t view_encoded_count(const struct view *view);

#endif
