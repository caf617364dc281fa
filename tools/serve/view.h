/* A stream's latest frame, for the page. The stream only leaves a reference to it here: scaling and
 * encoding happen on the thread of whoever asks, once for all who ask. */
#ifndef FOVEA_SERVE_VIEW_H
#define FOVEA_SERVE_VIEW_H

#include "context.h"

enum view_size {
    VIEW_LARGE,
    VIEW_MEDIUM,
    VIEW_SMALL,
    VIEW_SIZE_COUNT,
};

/* `steps` is from fv_pipeline_stream_to_json(). */
struct view *view_new(const fv_pipeline *pipeline, size_t stream, const json_t *steps);
void view_free(struct view *view);

/* For a stream whose steps have changed, while no frame is in flight. */
void view_follow(struct view *view, const fv_pipeline *pipeline, size_t stream,
                 const json_t *steps);

/* False if no step's image has been through every `blur`. */
bool view_is_possible(const struct view *view);

/* Whether a step such as `blur` keeps names and read text off the picture. */
bool view_hides_text(const struct view *view);

/* Whether it has such a step, even one that lets them be drawn. */
bool view_conceals(const struct view *view);

/* For every step's every report. */
void view_update(struct view *view, const fv_step_report *report);

/* Lets go of the frame, and takes no more. */
void view_close(struct view *view);

/* The latest frame as JSON, unless its `sequence` is `seen`: then it waits `seconds` for another,
 * and gives FV_TIMEOUT if none came. `redacted` is as redact.h says. */
FV_MUST_CHECK fv_status view_take(struct view *view, enum view_size size, bool redacted,
                                  int64_t seen, double seconds, GBytes **json);

int64_t view_encoded_count(const struct view *view);

#endif
