/* Further calls for steps that notify people or other systems. */
#ifndef FOVEA_NOTIFY_H
#define FOVEA_NOTIFY_H

#include <fovea/pipeline.h>
#include <fovea/plugin.h>

FV_BEGIN_DECLS

/* For `check`: from now on, messages and graphs have `shown` wherever they would have `text`. */
FV_API void fv_hide_secret(const char *text, const char *shown);

/* For `check`: the name of a step of this stream that hides things, as `blur` does, and that this
 * step's image has not been through; or NULL. */
FV_API const char *fv_node_missed_hider(const fv_node *node);

/* Whether every such step of the stream has done its work on this packet's images. */
FV_API bool fv_node_may_show(const fv_node *node, const fv_packet *packet);

/* FV_NODE_TOTALS running totals, which start at 0. Unlike the step's state they go on when a live
 * stream restarts, after a fault or an edit. */
#define FV_NODE_TOTALS 4
FV_API int64_t *fv_node_totals(fv_node *node);

/* A path in the user's state folder that is the same in each run of this step on this source. What
 * begins with it is the step's to make. Release it with fv_free(). */
FV_API char *fv_node_state_prefix(const fv_node *node);

/* For `check`: the step may raise events like this one, so that whoever counts or shows them can
 * start from zero. `name` is the step's by default. `data` has just what tells its series apart,
 * such as a direction. For events about objects, `objects` is the step's choice of labels, and the
 * event is declared once for each label that can reach it, or with "*" if those are not known. */
FV_API void fv_node_declare_event(fv_node *node, const fv_event *event, const fv_texts *objects);

/* From `start` on: what the step and those before it have declared, ending in NULL. The list lasts
 * as long as the stream; after an edit of the running stream there may be another. */
FV_API const fv_event *const *fv_node_declared_events(const fv_node *node);

/* For `start`, which an edit may call in the middle of a stream: asks the steps that tell only of
 * changes, as `zones` does of its occupancy, to tell their current values again. */
FV_API void fv_node_ask_for_values(fv_node *node);

/* For those steps: how often that has been asked in this stream. */
FV_API int32_t fv_node_value_requests(const fv_node *node);

/* For `drain`: whether the stream is being removed for good, and not just stopped. */
FV_API bool fv_node_is_removed(const fv_node *node);

/* As fv_node_declared_events(), for a step of a pipeline, or NULL past the last step. */
FV_API const fv_event *const *fv_pipeline_declared_events(const fv_pipeline *pipeline,
                                                          size_t stream, size_t step);

FV_END_DECLS

#endif
