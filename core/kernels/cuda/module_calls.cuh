/* What the module's own files share: the calls that they define, and how those tell of failure. */
#ifndef FOVEA_KERNELS_CUDA_MODULE_CALLS_CUH
#define FOVEA_KERNELS_CUDA_MODULE_CALLS_CUH

#include "data/gpu_module.h"

#include <cuda_runtime.h>

/* Returns the cause, if a call that gives NULL or a cause has failed. */
#define FV_PASS_ON(call)                                                                           \
    do {                                                                                           \
        if (const char *passed_on = (call))                                                        \
            return passed_on;                                                                      \
    } while (0)

/* The same for a call of CUDA's. `task` completes "CUDA could not". */
#define FV_CUDA_TRY(task, call) FV_PASS_ON(fv_cuda::explain(task, call))

namespace fv_cuda
{
constexpr int32_t most_devices = 64;

/* Waiting on such an event puts the thread to sleep, where by default it would spin. */
constexpr unsigned event_flags = cudaEventBlockingSync | cudaEventDisableTiming;

inline cudaStream_t stream_of(fv_gpu_queue queue)
{
    return static_cast<cudaStream_t>(queue.stream);
}

/* module_errors.cu */
__attribute__((format(printf, 1, 2))) const char *failure(const char *format, ...);
const char *explain(const char *task, cudaError_t error); /* NULL for cudaSuccess */

/* module_devices.cu */
const char *count(int32_t *devices);
const char *describe(int32_t device, fv_gpu_properties *properties);
const char *enter(int32_t device); /* makes it the calling thread's; every call starts so */
const char *open(int32_t device, fv_gpu_queue *queue);
const char *close(fv_gpu_queue queue);
const char *allocate(fv_gpu_queue queue, size_t size, void **memory);
const char *release(fv_gpu_queue queue, void *memory);
const char *free_memory(int32_t device, int64_t *bytes);
bool absent();

/* module_candidates.cu */
const char *select_candidates(fv_gpu_queue queue, const fv_select_job *job);

/* module_transfers.cu */
const char *upload(fv_gpu_queue queue, const fv_plane *from, const fv_plane *to, int32_t count);
const char *download(fv_gpu_queue queue, const fv_plane *from, const fv_plane *to, int32_t count);
const char *copy(fv_gpu_queue queue, const fv_plane *from, const fv_plane *to, int32_t count);
} // namespace fv_cuda

#endif
