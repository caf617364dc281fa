/* What the kernels that work on luma share. They are compiled once for each source of luma. */
#ifndef FOVEA_KERNELS_CUDA_LUMA_CUH
#define FOVEA_KERNELS_CUDA_LUMA_CUH

#include "kernels/cuda/runs.cuh"
#include "kernels/table/levels.h"

static_assert(FV_THREADS == FV_LEVELS, "a block has one thread for each level");

constexpr __host__ __device__ int32_t fv_bytes_per_luma(fv_luma_source luma)
{
    return luma == FV_EACH_BYTE ? 1 : 3;
}

/* The run with the luma of each pixel `i` replaced by `change(i, luma)`. */
template <fv_luma_source Luma, int32_t Count, typename Change>
FV_DEVICE fv_run<Count> fv_change_run_luma(const fv_run<Count> &run, Change change)
{
    uint8_t source[Count], target[Count];
    fv_unpack(run, source);
#pragma unroll
    for (int32_t i = 0; i < Count / fv_bytes_per_luma(Luma); i++) {
        const uint8_t before = fv_luma_at(source, i, Luma);
        constexpr int32_t size = fv_bytes_per_luma(Luma);
        fv_change_luma(source + i * size, target + i * size, 0, Luma, before, change(i, before));
    }
    return fv_pack(target);
}

#endif
