/* What mxVision's StreamManagerApi needs beyond the public API. Not installed, and free to change.
 */
#ifndef FOVEA_PRIVATE_MXVISION_H
#define FOVEA_PRIVATE_MXVISION_H

#include <fovea/engine.h>
#include <fovea/fovea.h>

FV_BEGIN_DECLS

/* For a pipeline that was translated from mxVision's dialect, JSON with an object for each stream;
 * else NULL. Its `keys` say where each element's product is: which `record`, after the step at
 * which `position`, made `of` which other key; and for an image its `color` and `pad`. `decodes`
 * and `normalises` say whether an element does that to what is sent; `letterboxed`, that a library
 * takes a sent tensor for a picture that was fitted to its top left. */
FV_API const char *fv_pipeline_dialect_notes(const fv_pipeline *pipeline);

/* In place of fv_manager_on_step(): each result then holds its packet as every step left it. */
FV_API FV_MUST_CHECK fv_status fv_manager_keep_snapshots(fv_manager *manager, const char *stream);

/* NULL if that step was not called on the way to this result. */
FV_API const fv_packet *fv_packet_snapshot(const fv_packet *packet, const char *step);

/* The first model of a running stream's step, or NULL. It lasts until the stream ends. */
FV_API const fv_model *fv_manager_step_model(fv_manager *manager, const char *stream, size_t step);

/* The inputs and outputs in a loaded model's file. */
FV_API const fv_signature *fv_model_declared(const fv_model *model);

FV_END_DECLS

#endif
