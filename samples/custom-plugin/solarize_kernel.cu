#include "solarize.h"

#include <cuda_runtime.h>

static __global__ void solarize(uint8_t *data, ptrdiff_t stride, int32_t row_bytes, int32_t level)
{
    const int32_t x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x >= row_bytes)
        return;
    uint8_t *value = data + blockIdx.y * stride + x;
    if (*value >= level)
        *value = 255 - *value;
}

fv_status solarize_on_gpu(fv_queue *queue, fv_plane plane, int32_t level)
{
    const int32_t row_bytes = plane.width * plane.channels, threads = 256;
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3((row_bytes + threads - 1) / threads, plane.height);
    config.blockDim = dim3(threads);
    config.stream = static_cast<cudaStream_t>(fv_queue_cuda_stream(queue));

    /* A step is not always called on the same thread, so it chooses its GPU each time. */
    cudaError_t error = cudaSetDevice(fv_queue_device(queue));
    if (error == cudaSuccess)
        error = cudaLaunchKernelEx(&config, solarize, plane.data, plane.stride, row_bytes, level);
    return error == cudaSuccess ? FV_OK : fv_fail(FV_FAILED, "%s", cudaGetErrorString(error));
}
