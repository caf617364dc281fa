#include "kernels/cuda/rows.cuh"

namespace
{

template <int32_t Channels> __global__ void paste(const __grid_constant__ fv_paste_job job)
{
    const int32_t start = fv_first_of_run(), length = fv_row_length(job.target);
    const int32_t y = blockIdx.y * FV_WARPS + threadIdx.y;
    if (start >= length || y >= job.target.height)
        return;
    const uint8_t *marks = fv_row(&job.mask, y >> job.shift);
    const auto over = fv_load<FV_RUN_LENGTH>(fv_row(&job.source, y), start, length);
    const auto under = fv_load<FV_RUN_LENGTH>(fv_row(&job.target, y), start, length);
    uint8_t bytes[FV_RUN_LENGTH];
#pragma unroll
    for (int32_t i = 0; i < FV_RUN_LENGTH; i++)
        bytes[i] =
            marks[fv_min(start + i, length - 1) / Channels >> job.shift] ? over[i] : under[i];
    fv_store(fv_row(&job.target, y), start, length, fv_pack(bytes));
}

} // namespace

cudaError_t fv_launch_paste(const fv_paste_job &job, int32_t rows, cudaStream_t stream)
{
    const std::array kernels{paste<1>, paste<2>, paste<3>};
    return fv_launch_tiles(kernels[job.target.channels - 1], fv_row_length(job.target), rows,
                           FV_TILE_WIDTH, FV_WARPS, stream, job);
}
