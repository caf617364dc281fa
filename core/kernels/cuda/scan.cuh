#ifndef FOVEA_KERNELS_CUDA_SCAN_CUH
#define FOVEA_KERNELS_CUDA_SCAN_CUH

#include "kernels/cuda/runs.cuh"

/* The sum of `value` over this lane and those before it. The whole warp must call it. */
template <typename Number> FV_DEVICE Number fv_sum_up_to_lane(Number value)
{
#pragma unroll
    for (uint32_t distance = 1; distance < FV_LANES; distance *= 2) {
        const Number earlier = __shfl_up_sync(FV_ALL_LANES, value, distance);
        value += threadIdx.x >= distance ? earlier : 0;
    }
    return value;
}

#endif
