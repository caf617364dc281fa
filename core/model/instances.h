/* One worker's instances of a model on a GPU, all on one queue of its own. A GPU's runtime plans
 * anew whenever the shapes change, so each set of shapes that recurs gets an instance to itself,
 * and one more takes the rest. One thread uses them at a time. */
#ifndef FOVEA_MODEL_INSTANCES_H
#define FOVEA_MODEL_INSTANCES_H

#include "data/queue.h"

#include <fovea/engine.h>

typedef struct fv_instances fv_instances;

/* All that it is given must outlast it. */
FV_MUST_CHECK fv_status fv_instances_new(const fv_engine *engine, void *model,
                                         const fv_signature *signature, int32_t device,
                                         fv_instances **instances);
void fv_instances_free(fv_instances *self);

fv_queue *fv_instances_queue(const fv_instances *self);

/* Makes the instance for any shapes and, if the model takes one image of a known size, runs it. So
 * a model that the GPU can't run fails as it loads. `size` is for the sides that it leaves open. */
FV_MUST_CHECK fv_status fv_instances_try_out(fv_instances *self, fv_rect size);

/* Picks the instance for the next run. `image` is NULL, or the one of `inputs` that is to be made
 * on the GPU, and gets memory there. `recurs` says that these shapes are among a few. */
FV_MUST_CHECK fv_status fv_instances_choose(fv_instances *self, const fv_tensor *inputs,
                                            fv_tensor *image, bool recurs);

/* As the engine's `run`. Outputs that are on the GPU last until the next choice. */
FV_MUST_CHECK fv_status fv_instances_run(fv_instances *self, void *run, const atomic_bool *aborted,
                                         const fv_tensor *inputs, fv_tensor *outputs);

#endif
