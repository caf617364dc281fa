/* Whether a GPU can be trusted with a stream: the check that `device: auto` and the doctor go by.
 *
 * A pass is remembered by card, driver and version, and so is a wrong result. Any other failure is
 * tried again by the next process, since installing a library or freeing memory may cure it. */
#ifndef FOVEA_MODEL_GPU_CHECK_H
#define FOVEA_MODEL_GPU_CHECK_H

#include <fovea/engine.h>

/* Checks the kernels or, with an engine, that it runs there. Fails with the cause and the fix. */
FV_MUST_CHECK fv_status fv_gpu_check(int32_t device, const fv_engine *engine);

/* The same whatever is remembered, which it renews. On success `*detail`, for g_free(), says what
 * ran and how long that took. */
FV_MUST_CHECK fv_status fv_gpu_check_again(int32_t device, const fv_engine *engine, char **detail);

#endif
