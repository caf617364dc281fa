/* The CUDA variant of each kernel. A launcher puts all of a job on a stream and does not wait. */
#ifndef FOVEA_KERNELS_CUDA_KERNELS_CUH
#define FOVEA_KERNELS_CUDA_KERNELS_CUH

#include "kernels/table/table.h"

#include <cuda_runtime.h>

#define FV_DECLARE_LAUNCHER(kernel)                                                                \
    cudaError_t fv_launch_##kernel(const fv_##kernel##_job &job, int32_t rows, cudaStream_t stream);
FV_ALL_KERNELS(FV_DECLARE_LAUNCHER)
#undef FV_DECLARE_LAUNCHER

/* As `to_tensors` of the module: `jobs` are in host memory, and are done with on return. */
cudaError_t fv_launch_to_tensors(const fv_to_tensor_job *jobs, int32_t count, cudaStream_t stream);

/* Launches without <<< >>>, so that a plain C++ compiler can build these sources for the tests. */
template <typename... Parameters, typename... Arguments>
cudaError_t fv_launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
                      cudaStream_t stream, const Arguments &...arguments)
{
    cudaLaunchConfig_t config = {};
    config.gridDim = grid;
    config.blockDim = block;
    config.dynamicSmemBytes = shared_bytes;
    config.stream = stream;
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

/* Declares `name` as the block's `shared_bytes`, aligned to 16. */
#ifndef FV_DYNAMIC_SHARED
#define FV_DYNAMIC_SHARED(name) extern __shared__ __align__(16) uint8_t name[]
#endif

#endif
