#ifndef FOVEA_KERNELS_CUDA_SCRATCH_CUH
#define FOVEA_KERNELS_CUDA_SCRATCH_CUH

#include <cuda_runtime.h>

/* A launcher's working memory on the current device, to be given back with cudaFreeAsync(). */
cudaError_t fv_take_scratch(void **memory, size_t size, cudaStream_t stream);

#endif
