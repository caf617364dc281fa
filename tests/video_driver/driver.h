/* A mock of the driver's libcuda, libnvcuvid and libnvidia-encode in one library, whose device
 * memory is the emulator's. The real FFmpeg loads it under those names. What a real driver would
 * refuse or get wrong ends the process. */
#ifndef FOVEA_TESTS_VIDEO_DRIVER_H
#define FOVEA_TESTS_VIDEO_DRIVER_H

#include "data/gpu_module.h"

#include <ffnvcodec/dynlink_cuda.h>
#include <glib.h>

/* Adds a line to the file that DRIVER_LOG names. */
void driver_log(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Whether DRIVER_LACKS is this. */
bool driver_lacks(const char *what);

/* The emulator, and its calls' outcome. */
const struct fv_gpu_module *emulator(void);
void must(const char *cause);

/* The stream, on the device of the context that this thread has pushed. */
struct fv_gpu_queue current_queue(CUstream stream);

CUresult cuMemAlloc_v2(CUdeviceptr *memory, size_t size);
CUresult cuMemFree_v2(CUdeviceptr memory);

#endif
