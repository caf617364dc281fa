/* The frame of the kernels that make each run of the target from one run of the source. */
#ifndef FOVEA_KERNELS_CUDA_ROWS_CUH
#define FOVEA_KERNELS_CUDA_ROWS_CUH

#include "kernels/cuda/runs.cuh"

constexpr int32_t FV_TILE_WIDTH = FV_LANES * FV_RUN_LENGTH;

/* How many rows a thread takes so as to have about 64 bytes on their way from memory. */
constexpr __host__ __device__ int32_t fv_rows_in_flight(int32_t bytes_read)
{
    return bytes_read < 64 ? 64 / bytes_read : 1;
}

constexpr int32_t fv_tile_height(int32_t bytes_read)
{
    return FV_WARPS * fv_rows_in_flight(bytes_read);
}

FV_DEVICE int32_t fv_first_of_run()
{
    return blockIdx.x * FV_TILE_WIDTH + threadIdx.x * FV_RUN_LENGTH;
}

/* Stores `change(load(y))` at byte `start` of each of this thread's rows. All the loads come first,
 * so that they overlap. */
template <typename Load, typename Change>
FV_DEVICE void fv_change_rows(const fv_plane &target, int32_t start, Load load, Change change)
{
    using input = decltype(load(0));
    constexpr int32_t count = fv_rows_in_flight(sizeof(input));
    const int32_t top = (blockIdx.y * FV_WARPS + threadIdx.y) * count;
    if (top >= target.height)
        return;
    input inputs[count];
#pragma unroll
    for (int32_t i = 0; i < count; i++)
        inputs[i] = load(fv_min(top + i, target.height - 1));
#pragma unroll
    for (int32_t i = 0; i < count; i++) {
        if (top + i < target.height)
            fv_store_together(fv_row(&target, top + i), start, fv_row_length(target),
                              change(inputs[i]));
    }
}

#endif
