/* Adding a step to a loaded pipeline, and what such a step asks about those before it. Not
 * installed, and free to change. */
#ifndef FOVEA_PRIVATE_APPEND_H
#define FOVEA_PRIVATE_APPEND_H

#include <fovea/pipeline.h>
#include <fovea/plugin.h>

FV_BEGIN_DECLS

/* Before any other use of the pipeline: ends a stream with a step of a built-in plugin. The
 * step has its default properties, and reads from the steps of those indices. If its `check`
 * refuses that, the stream stays as it was. */
FV_API FV_MUST_CHECK fv_status fv_pipeline_append_step(fv_pipeline *pipeline, size_t stream,
                                                       const char *name, const size_t *inputs,
                                                       size_t input_count);

/* Whether a step before this one lists that type among its plugin's `events`. */
FV_API bool fv_node_follows_event(const fv_node *node, const char *type);

/* The name of a step with FV_REPLACES_SOURCE that this step's image has not been through, or NULL.
 */
FV_API const char *fv_node_bypassed_step(const fv_node *node);

FV_END_DECLS

#endif
