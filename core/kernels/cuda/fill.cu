#include "kernels/cuda/rows.cuh"

namespace
{

constexpr int32_t TILE_HEIGHT = 4 * FV_WARPS;

__global__ void fill(const __grid_constant__ fv_fill_job job)
{
    const uint32_t word = job.level * 0x01010101u;
    const int32_t top = blockIdx.y * TILE_HEIGHT;
    const int32_t bottom = fv_min(top + TILE_HEIGHT, job.target.height);
    for (int32_t y = top + threadIdx.y; y < bottom; y += FV_WARPS)
        fv_store(fv_row(&job.target, y), fv_first_of_run(), fv_row_length(job.target),
                 fv_run<FV_RUN_LENGTH>{{word, word, word, word}});
}

} // namespace

cudaError_t fv_launch_fill(const fv_fill_job &job, int32_t rows, cudaStream_t stream)
{
    return fv_launch_tiles(fill, fv_row_length(job.target), rows, FV_TILE_WIDTH, TILE_HEIGHT,
                           stream, job);
}
