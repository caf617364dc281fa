/* Adding a step to a loaded pipeline, and what such a step asks about those before it. Not
 * installed, and free to change. */
#ifndef FOVEA_PRIVATE_APPEND_H
#define FOVEA_PRIVATE_APPEND_H

#include <fovea/pipeline.h>
#include <fovea/plugin.h>

FV_BEGIN_DECLS

/* Before any other use of the pipeline: ends a stream with a step of a built-in plugin. The
 * step has its default properties, and reads from the steps of those indices. The first
 * gives the image, and another is left out if one of them follows it. If its `check`
 * refuses that, the stream stays as it was. */
FV_API FV_MUST_CHECK fv_status fv_pipeline_append_step(fv_pipeline *pipeline, size_t stream,
                                                       const char *name, const size_t *inputs,
                                                       size_t input_count);

/* Whether the plugin of a step between the source and this one passes the test. */
FV_API bool fv_node_follows(const fv_node *node, bool (*test)(const fv_plugin *plugin));

FV_END_DECLS

#endif
