/* Columns are weighed two to a register. Small windows then weigh the row in registers as well, and
 * large ones in shared memory. */
#include "kernels/cuda/column_sums.cuh"
#include "kernels/cuda/small_window.cuh"
#include "kernels/cuda/strip.cuh"

namespace
{

template <int32_t Radius, int32_t Channels> struct small_gaussian {
    static constexpr int32_t radius = Radius, channels = Channels;
    fv_gaussian_job job;

    FV_DEVICE int32_t fold(int32_t index, int32_t count)
    {
        return fv_mirror_index(index, count);
    }

    __device__ __forceinline__ fv_run<FV_RUN_LENGTH> apply(const fv_window_row *window) const
    {
        fv_column_sums<sizeof *window> sums = {};
#pragma unroll
        for (int32_t step = -Radius; step <= Radius; step++)
            sums.add(window[Radius + step], job.weights[step < 0 ? -step : step]);
        uint16_t columns[sizeof *window];
#pragma unroll
        for (uint32_t i = 0; i < sizeof *window; i++)
            columns[i] = sums[i];
        uint8_t bytes[FV_RUN_LENGTH];
#pragma unroll
        for (int32_t i = 0; i < FV_RUN_LENGTH; i++)
            bytes[i] = fv_weigh_row(columns + FV_RUN_LENGTH + i, Channels, job.weights, Radius);
        return fv_pack(bytes);
    }
};

/* A warp makes one row of a strip. */
template <int32_t Channels>
__global__ void large_gaussian(const __grid_constant__ fv_gaussian_job job)
{
    constexpr int32_t count = FV_RUN_LENGTH * Channels;
    __shared__ uint4 memory[FV_WARPS][FV_LANES * count * sizeof(uint16_t) / sizeof(uint4)];
    uint16_t *columns = (uint16_t *)memory[threadIdx.y];
    const int32_t radius = job.radius, y = blockIdx.y * FV_WARPS + threadIdx.y;
    if (y >= job.source.height)
        return;

    const fv_strip_lane<Channels> lane(job.source.width, radius);
    fv_column_sums<count> sums = {};
    sums.add(lane.load(job.source, y), job.weights[0]);
    for (int32_t step = 1; step <= radius; step++) {
        const fv_run<count> above = lane.load(job.source, y - step);
        const fv_run<count> below = lane.load(job.source, y + step);
        sums.add(above, job.weights[step]);
        sums.add(below, job.weights[step]);
    }
    fv_run<2 * count> halves;
#pragma unroll
    for (int32_t i = 0; i < halves.word_count; i++)
        halves.words[i] = __byte_perm(sums[2 * i], sums[2 * i + 1], 0x5410);
    fv_store_aligned((uint8_t *)(columns + threadIdx.x * count), halves);
    __syncwarp();

    const int32_t left = blockIdx.x * fv_strip_width(radius);
    const int32_t length = fv_min(fv_strip_width(radius), job.source.width - left) * Channels;
    const uint16_t *centres = columns + fv_strip_margin(radius) * Channels;
    uint8_t *target = fv_row(&job.target, y) + left * Channels;
    for (int32_t i = threadIdx.x; i < length; i += FV_LANES)
        target[i] = fv_weigh_row(centres + i, Channels, job.weights, radius);
}

} // namespace

cudaError_t fv_launch_gaussian(const fv_gaussian_job &job, int32_t rows, cudaStream_t stream)
{
    switch (job.radius) {
    case 1:
        return fv_launch_small_window<small_gaussian, 1>(job, stream);
    case 2:
        return fv_launch_small_window<small_gaussian, 2>(job, stream);
    case 3:
        return fv_launch_small_window<small_gaussian, 3>(job, stream);
    }
    const std::array kernels{large_gaussian<1>, large_gaussian<2>, large_gaussian<3>};
    return fv_launch_tiles(kernels[job.source.channels - 1], job.source.width, rows,
                           fv_strip_width(job.radius), FV_WARPS, stream, job);
}
