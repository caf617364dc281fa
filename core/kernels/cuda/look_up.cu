#include "kernels/cuda/luma.cuh"
#include "kernels/cuda/rows.cuh"

namespace
{

template <fv_luma_source Luma> __global__ void look_up(const __grid_constant__ fv_look_up_job job)
{
    /* As bytes, the table spans the banks only twice, which bounds a warp's conflicts. */
    __shared__ uint8_t table[FV_LEVELS];
    const int32_t value = fv_thread_in_block();
    table[value] = job.table ? job.table[value] : job.fixed_table[value];
    __syncthreads();

    constexpr int32_t count = FV_RUN_LENGTH * fv_bytes_per_luma(Luma);
    const int32_t start = fv_first_of_run() * fv_bytes_per_luma(Luma);
    const auto load = [&](int32_t y) {
        return fv_load<count>(fv_row(&job.source, y), start, fv_row_length(job.source));
    };
    fv_change_rows(job.target, start, load, [&](const fv_run<count> &run) {
        return fv_change_run_luma<Luma>(run, [&](int32_t, uint8_t luma) { return table[luma]; });
    });
}

} // namespace

cudaError_t fv_launch_look_up(const fv_look_up_job &job, int32_t rows, cudaStream_t stream)
{
    const std::array kernels{look_up<FV_EACH_BYTE>, look_up<FV_LUMA_OF_RGB>,
                             look_up<FV_LUMA_OF_BGR>};
    return fv_launch_tiles(
        kernels[job.luma], fv_luma_count(&job.source, job.luma), rows, FV_TILE_WIDTH,
        fv_tile_height(FV_RUN_LENGTH * fv_bytes_per_luma(job.luma)), stream, job);
}
