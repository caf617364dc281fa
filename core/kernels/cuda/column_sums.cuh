#ifndef FOVEA_KERNELS_CUDA_COLUMN_SUMS_CUH
#define FOVEA_KERNELS_CUDA_COLUMN_SUMS_CUH

#include "kernels/cuda/runs.cuh"

/* A weighted sum of runs, in 16 bits for each byte and so two to a register. */
template <int32_t Count> struct fv_column_sums {
    uint32_t even[Count / 4], odd[Count / 4];

    /* A negative weight takes away what was added before. */
    __device__ __forceinline__ void add(const fv_run<Count> &run, int32_t weight)
    {
#pragma unroll
        for (int32_t i = 0; i < Count / 4; i++) {
            even[i] += (run.words[i] & 0x00ff00ff) * weight;
            odd[i] += __byte_perm(run.words[i], 0, 0x4341) * weight;
        }
    }

    /* `sum` plus column `i`, in one instruction. */
    __device__ __forceinline__ uint32_t plus(int32_t i, uint32_t sum) const
    {
        return __dp2a_lo(i % 2 ? odd[i / 4] : even[i / 4], i / 2 % 2 ? 0x100u : 1u, sum);
    }

    __device__ __forceinline__ uint16_t operator[](int32_t i) const
    {
        return (uint16_t)((i % 2 ? odd[i / 4] : even[i / 4]) >> 16 * (i / 2 % 2));
    }
};

#endif
