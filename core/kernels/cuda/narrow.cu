#include "kernels/cuda/rows.cuh"

namespace
{

constexpr int32_t WIDE_LENGTH = 2 * FV_RUN_LENGTH;

__global__ void narrow(const __grid_constant__ fv_narrow_job job)
{
    const int32_t start = fv_first_of_run(), length = fv_row_length(job.target);
    const auto load = [&](int32_t y) {
        return fv_load<WIDE_LENGTH>(fv_row(&job.source, y), 2 * start, 2 * length);
    };
    fv_change_rows(job.target, start, load, [&](const fv_run<WIDE_LENGTH> &wide) {
        uint8_t bytes[FV_RUN_LENGTH];
#pragma unroll
        for (int32_t i = 0; i < FV_RUN_LENGTH; i++) {
            const int32_t sample = wide.words[i / 2] >> 16 * (i % 2) & 0xffff;
            bytes[i] = (uint8_t)fv_min((sample + (1 << (job.shift - 1))) >> job.shift, 255);
        }
        return fv_pack(bytes);
    });
}

} // namespace

cudaError_t fv_launch_narrow(const fv_narrow_job &job, int32_t rows, cudaStream_t stream)
{
    return fv_launch_tiles(narrow, fv_row_length(job.target), rows, FV_TILE_WIDTH,
                           fv_tile_height(WIDE_LENGTH), stream, job);
}
