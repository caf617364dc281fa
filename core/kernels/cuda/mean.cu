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

/* The high word of a sum's product with `factor` is the quotient, in its first or second byte. */
struct reciprocal {
    uint32_t factor;
    uint32_t pick; /* __byte_perm()'s selector of that byte in two such words */
};

/* Exact as long as any sum times the area is less than the power of two that is divided. */
reciprocal reciprocal_of(uint32_t area)
{
    if (area < 4096)
        return {(uint32_t)((uint64_t{1} << 32) / area + 1), 0x0040};
    return {(uint32_t)((uint64_t{1} << 40) / area + 1), 0x0051};
}

/* One word of padding after each lane's sums keeps the lanes in different banks. */
constexpr int32_t LANE_PITCH = FV_RUN_LENGTH + 1;

/* From a lane's first sum to that of the column `offset` further on, which is the same for all. */
FV_DEVICE int32_t padded(int32_t offset)
{
    return offset + (offset >> 4);
}

static_assert(FV_RUN_LENGTH == 1 << 4);

/* Gives each of the lane's columns the sum of the strip's columns before it. */
template <int32_t Channels>
FV_DEVICE void sum_along(const fv_column_sums<FV_RUN_LENGTH * Channels> &columns, int32_t channel,
                         uint32_t *prefixes)
{
    uint32_t own[FV_RUN_LENGTH + 1] = {};
#pragma unroll
    for (int32_t i = 0; i < FV_RUN_LENGTH; i++)
        own[i + 1] = columns.plus(i * Channels + channel, own[i]);
    const uint32_t so_far = fv_sum_up_to_lane(own[FV_RUN_LENGTH]);
#pragma unroll
    for (int32_t i = 0; i < FV_RUN_LENGTH; i++)
        prefixes[i] = so_far - own[FV_RUN_LENGTH] + own[i];
    if (threadIdx.x == FV_LANES - 1)
        prefixes[LANE_PITCH] = so_far;
}

/* A block is one warp, which takes a band of a strip. */
template <int32_t Channels>
__global__ void large_mean(const __grid_constant__ fv_mean_job job, int32_t band_height,
                           reciprocal by_area)
{
    constexpr int32_t count = FV_RUN_LENGTH * Channels, pitch = FV_LANES * LANE_PITCH + 1;
    __shared__ uint32_t memory[Channels * pitch];
    uint32_t *prefixes = memory + threadIdx.x * LANE_PITCH;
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
    fv_run<count> entering = lane.load(job.source, top + radius);
    for (int32_t y = top; y < bottom; y++) {
        columns.add(entering, 1);
        /* Both are on their way while this row is made. */
        entering = lane.load(job.source, y + 1 + radius);
        const fv_run<count> leaving = lane.load(job.source, y - radius);
#pragma unroll
        for (int32_t c = 0; c < Channels; c++)
            sum_along<Channels>(columns, c, prefixes + c * pitch);
        __syncwarp();
        if (makes) {
            uint32_t means[count];
#pragma unroll
            for (int32_t i = 0; i < count; i++) {
                const uint32_t *sums = prefixes + i % Channels * pitch;
                const int32_t x = i / Channels;
                means[i] = __umulhi(sums[padded(x + radius + 1)] - sums[padded(x - radius)] + half,
                                    by_area.factor);
            }
            fv_run<count> run;
#pragma unroll
            for (int32_t i = 0; i < count; i += 4)
                run.words[i / 4] =
                    __byte_perm(__byte_perm(means[i], means[i + 1], by_area.pick),
                                __byte_perm(means[i + 2], means[i + 3], by_area.pick), 0x5410);
            fv_store(fv_row(&job.target, y), lane.x * Channels, fv_row_length(job.target), run);
        }
        columns.add(leaving, -1);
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
    /* A band starts by summing a whole window, so bands are as tall as still fills the card. */
    constexpr int32_t wanted_bands = 4096;
    const int32_t size = 2 * job.radius + 1;
    const int32_t strips = fv_divide_up(job.source.width, fv_strip_width(job.radius));
    const int32_t band_height = fv_max(8 + job.radius / 4, strips * rows / wanted_bands);
    const std::array kernels{large_mean<1>, large_mean<2>, large_mean<3>};
    return fv_launch(kernels[job.source.channels - 1],
                     dim3(strips, fv_divide_up(rows, band_height)), FV_LANES, 0, stream, job,
                     band_height, reciprocal_of(size * size));
}
