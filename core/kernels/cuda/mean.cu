/* Small windows are summed outright. For large ones, sums slide down each column, and the sum along
 * the row is the difference of two prefix sums, so that the window's size costs little. */
#include "kernels/cuda/column_sums.cuh"
#include "kernels/cuda/scan.cuh"
#include "kernels/cuda/small_window.cuh"
#include "kernels/cuda/strip.cuh"

namespace
{

template <int32_t Radius, int32_t Channels> struct small_mean {
    static constexpr int32_t radius = Radius, channels = Channels, size = 2 * Radius + 1;
    fv_mean_job job;

    FV_DEVICE int32_t fold(int32_t index, int32_t count)
    {
        return fv_mirror_index(index, count);
    }

    __device__ __forceinline__ fv_run<FV_RUN_LENGTH> apply(const fv_window_row *window) const
    {
        fv_column_sums<sizeof *window> columns = {};
#pragma unroll
        for (int32_t k = 0; k < size; k++)
            columns.add(window[k], 1);
        uint8_t bytes[FV_RUN_LENGTH];
#pragma unroll
        for (int32_t i = 0; i < FV_RUN_LENGTH; i++) {
            uint32_t sum = size * size / 2;
#pragma unroll
            for (int32_t step = -Radius; step <= Radius; step++)
                sum += columns[FV_RUN_LENGTH + i + step * Channels];
            /* As fv_rounded_mean(); for sums this small, one product is exact. */
            bytes[i] = (uint8_t)(sum * ((1 << 24) / (size * size) + 1) >> 24);
        }
        return fv_pack(bytes);
    }
};

/* A product with this many bits of reciprocal equals the quotient for every sum and window. */
constexpr int32_t RECIPROCAL_BITS = 40;

/* One word of padding after each lane's sums keeps the lanes in different banks. */
FV_DEVICE int32_t padded(uint32_t index)
{
    return index + index / FV_RUN_LENGTH;
}

/* Sets entry padded(i) to the sum of the strip's columns before i, for i up to FV_STRIP_PIXELS. */
template <int32_t Channels>
FV_DEVICE void sum_along(const fv_column_sums<FV_RUN_LENGTH * Channels> &columns, int32_t channel,
                         uint32_t *prefixes)
{
    uint32_t own = 0;
#pragma unroll
    for (int32_t i = 0; i < FV_RUN_LENGTH; i++)
        own += columns[i * Channels + channel];
    uint32_t sum = fv_sum_up_to_lane(own) - own;
#pragma unroll
    for (int32_t i = 0; i < FV_RUN_LENGTH; i++) {
        prefixes[padded(threadIdx.x * FV_RUN_LENGTH) + i] = sum;
        sum += columns[i * Channels + channel];
    }
    if (threadIdx.x == FV_LANES - 1)
        prefixes[padded(FV_STRIP_PIXELS)] = sum;
}

/* A block is one warp, which takes a band of a strip. */
template <int32_t Channels>
__global__ void large_mean(const __grid_constant__ fv_mean_job job, int32_t band_height,
                           uint64_t reciprocal)
{
    constexpr int32_t count = FV_RUN_LENGTH * Channels;
    __shared__ uint32_t prefixes[Channels][FV_STRIP_PIXELS + FV_LANES + 1];
    const int32_t radius = job.radius, half = (2 * radius + 1) * (2 * radius + 1) / 2;
    const int32_t top = blockIdx.y * band_height;
    const int32_t bottom = fv_min(top + band_height, job.source.height);
    const fv_strip_lane<Channels> lane(job.source.width, radius);
    const int32_t first = threadIdx.x * FV_RUN_LENGTH, margin = fv_strip_margin(radius);
    const bool makes = first >= margin && first < FV_STRIP_PIXELS - margin;

    fv_column_sums<count> columns = {};
    for (int32_t y = top - radius; y < top + radius; y += 2) {
        const fv_run<count> upper = lane.load(job.source, y), lower = lane.load(job.source, y + 1);
        columns.add(upper, 1);
        columns.add(lower, 1);
    }
    for (int32_t y = top; y < bottom; y++) {
        const fv_run<count> entering = lane.load(job.source, y + radius);
        const fv_run<count> leaving = lane.load(job.source, y - radius);
        columns.add(entering, 1);
#pragma unroll
        for (int32_t c = 0; c < Channels; c++)
            sum_along<Channels>(columns, c, prefixes[c]);
        columns.add(leaving, -1);
        __syncwarp();
        if (makes) {
            uint8_t bytes[count];
#pragma unroll
            for (int32_t i = 0; i < count; i++) {
                const uint32_t *sums = prefixes[i % Channels];
                const int32_t x = first + i / Channels;
                const uint32_t sum = sums[padded(x + radius + 1)] - sums[padded(x - radius)];
                bytes[i] = (uint8_t)((sum + half) * reciprocal >> RECIPROCAL_BITS);
            }
            fv_store(fv_row(&job.target, y), lane.x * Channels, fv_row_length(job.target),
                     fv_pack(bytes));
        }
        __syncwarp();
    }
}

} // namespace

cudaError_t fv_launch_mean(const fv_mean_job &job, int32_t rows, cudaStream_t stream)
{
    switch (job.radius) {
    case 1:
        return fv_launch_small_window<small_mean, 1>(job, stream);
    case 2:
        return fv_launch_small_window<small_mean, 2>(job, stream);
    case 3:
        return fv_launch_small_window<small_mean, 3>(job, stream);
    }
    /* A band starts by summing a whole window, so it grows with the window. */
    const int32_t size = 2 * job.radius + 1, band_height = 8 + job.radius / 4;
    const dim3 grid(fv_divide_up(job.source.width, fv_strip_width(job.radius)),
                    fv_divide_up(rows, band_height));
    const std::array kernels{large_mean<1>, large_mean<2>, large_mean<3>};
    return fv_launch(kernels[job.source.channels - 1], grid, FV_LANES, 0, stream, job, band_height,
                     (uint64_t{1} << RECIPROCAL_BITS) / (size * size) + 1);
}
