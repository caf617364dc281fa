/* A session on a GPU, for one thread and one queue: the engine's `instantiate` and what follows. */
#ifndef FOVEA_ENGINES_GPU_INSTANCE_H
#define FOVEA_ENGINES_GPU_INSTANCE_H

#include "engines/onnxruntime/gpu_model.h"

typedef struct gpu_instance gpu_instance;

FV_MUST_CHECK fv_status gpu_instance_new(struct gpu_model *model, fv_queue *queue,
                                         const fv_tensor *inputs, gpu_instance **instance);
void gpu_instance_free(gpu_instance *self);
FV_MUST_CHECK fv_status gpu_instance_run(gpu_instance *self, OrtRunOptions *options,
                                         const fv_tensor *inputs, fv_tensor *outputs);

/* Making or releasing a session waits for the whole device, and that spoils any CUDA graph that is
 * being captured. So it is done with this held for reading, and a capture with it for writing. */
extern GRWLock gpu_capture_lock;

#endif
