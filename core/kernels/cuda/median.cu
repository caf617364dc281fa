/* Small windows go through sorting networks, a value to a register: the packed minimum and maximum
 * take four instructions each in the code for sm_75. For large windows, each thread slides a
 * histogram down its column, at a cost that grows with the window's side. */
#include "kernels/cuda/small_window.cuh"

namespace
{

/* Bose and Nelson's network. The compiler drops the comparisons whose results go unused. */
template <int32_t First, int32_t Second> FV_DEVICE void merge(int32_t *first, int32_t *second)
{
    if constexpr (First == 1 && Second == 1) {
        const int32_t lower = fv_min(*first, *second);
        *second = fv_max(*first, *second);
        *first = lower;
    } else if constexpr (First == 1 && Second == 2) {
        merge<1, 1>(first, second + 1);
        merge<1, 1>(first, second);
    } else if constexpr (First == 2 && Second == 1) {
        merge<1, 1>(first, second);
        merge<1, 1>(first + 1, second);
    } else {
        constexpr int32_t a = First / 2, b = First % 2 ? Second / 2 : (Second + 1) / 2;
        merge<a, b>(first, second);
        merge<First - a, Second - b>(first + a, second + b);
        merge<First - a, b>(first + a, second);
    }
}

template <int32_t Count> FV_DEVICE void sort(int32_t *values)
{
    if constexpr (Count > 1) {
        constexpr int32_t half = Count / 2;
        sort<half>(values);
        sort<Count - half>(values + half);
        merge<half, Count - half>(values, values + half);
    }
}

/* Once a square is sorted both ways, a value with too many on one side can't be its median. As many
 * drop out above as below. */
constexpr __host__ __device__ bool is_candidate(int32_t size, int32_t place)
{
    const int32_t row = place / size, column = place % size, most = size * size / 2 + 1;
    return (row + 1) * (column + 1) <= most && (size - row) * (size - column) <= most;
}

constexpr __host__ __device__ int32_t count_candidates(int32_t size)
{
    int32_t count = 0;
    for (int32_t place = 0; place < size * size; place++)
        count += is_candidate(size, place);
    return count;
}

template <int32_t Radius, int32_t Channels> struct small_median {
    static constexpr int32_t radius = Radius, channels = Channels, size = 2 * Radius + 1;
    fv_median_job job;

    FV_DEVICE int32_t fold(int32_t index, int32_t count)
    {
        return fv_clamp(index, 0, count - 1);
    }

    FV_DEVICE int32_t median_of(const int32_t (*sorted_columns)[size])
    {
        constexpr int32_t count = count_candidates(size);
        int32_t candidates[count];
        int32_t found = 0;
#pragma unroll
        for (int32_t y = 0; y < size; y++) {
            int32_t row[size];
#pragma unroll
            for (int32_t x = 0; x < size; x++)
                row[x] = sorted_columns[x * Channels][y];
            sort<size>(row);
#pragma unroll
            for (int32_t x = 0; x < size; x++) {
                if (is_candidate(size, y * size + x))
                    candidates[found++] = row[x];
            }
        }
        sort<count>(candidates);
        return candidates[count / 2];
    }

    __device__ __forceinline__ fv_run<FV_RUN_LENGTH> apply(const fv_window_row *window) const
    {
        constexpr int32_t reach = Radius * Channels;
        int32_t columns[FV_RUN_LENGTH + 2 * reach][size];
        uint8_t bytes[FV_RUN_LENGTH];
#pragma unroll
        for (int32_t i = 0; i < FV_RUN_LENGTH + 2 * reach; i++) {
#pragma unroll
            for (int32_t y = 0; y < size; y++)
                columns[i][y] = window[y][FV_RUN_LENGTH - reach + i];
            sort<size>(columns[i]);
            if (i >= 2 * reach)
                bytes[i - 2 * reach] = (uint8_t)median_of(&columns[i - 2 * reach]);
        }
        return fv_pack(bytes);
    }
};

/* One lane's histogram: two 16-bit counts to a word, and all its words in one bank. */
struct sliding_window {
    uint32_t *words;
    int32_t median, below; /* how many values are lower than `median` */

    __device__ __forceinline__ int32_t count_of(uint32_t value) const
    {
        return words[value / 2 * FV_LANES] >> 16 * (value % 2) & 0xffff;
    }

    __device__ __forceinline__ void count_row(const fv_median_job &job, int32_t x, int32_t channel,
                                              int32_t y, int32_t change)
    {
        const uint8_t *row = fv_clamped_row(&job.source, y) + channel;
#pragma unroll 4
        for (int32_t at = x - job.radius; at <= x + job.radius; at++) {
            const int32_t value = row[fv_clamp(at, 0, job.source.width - 1) * job.source.channels];
            /* No other thread counts here, but an atomic need not be waited for. */
            atomicAdd(&words[value / 2 * FV_LANES], (uint32_t)change << 16 * (value % 2));
            below += value < median ? change : 0;
        }
    }

    __device__ __forceinline__ uint8_t find(int32_t rank)
    {
        while (below > rank)
            below -= count_of(--median);
        while (below + count_of(median) <= rank)
            below += count_of(median++);
        return (uint8_t)median;
    }
};

/* A block is one warp, with a lane for each byte across a band. */
__global__ void large_median(const __grid_constant__ fv_median_job job, int32_t band_height)
{
    __shared__ uint32_t words[FV_LEVELS / 2 * FV_LANES];
    const int32_t index = blockIdx.x * FV_LANES + threadIdx.x;
    if (index >= fv_row_length(job.source))
        return;
    const int32_t x = index / job.source.channels, channel = index % job.source.channels;
    const int32_t radius = job.radius, size = 2 * radius + 1, last = job.source.height - 1;
    const int32_t top = blockIdx.y * band_height;
    sliding_window window = {words + threadIdx.x, 0, 0};
    for (int32_t i = 0; i < FV_LEVELS / 2; i++)
        window.words[i * FV_LANES] = 0;

    /* All but the first window's last row, with the rows beyond the plane counted at a stroke. */
    const int32_t begin = top - radius, end = top + radius;
    for (int32_t y = fv_max(begin, 0); y < fv_min(end, last + 1); y++) {
        const int32_t repeats = (y == 0 ? -begin : 0) + (y == last ? end - 1 - last : 0);
        window.count_row(job, x, channel, y, 1 + repeats);
    }
    for (int32_t y = top; y <= fv_min(top + band_height - 1, last); y++) {
        window.count_row(job, x, channel, y + radius, +1);
        fv_row(&job.target, y)[index] = window.find(size * size / 2);
        window.count_row(job, x, channel, y - radius, -1);
    }
}

} // namespace

cudaError_t fv_launch_median(const fv_median_job &job, int32_t rows, cudaStream_t stream)
{
    switch (job.radius) {
    case 1:
        return fv_launch_small_window<small_median, 1>(job, stream);
    case 2:
        return fv_launch_small_window<small_median, 2>(job, stream);
    }
    /* A band starts by counting a whole window, so it grows with the window. */
    const int32_t band_height = 32 + job.radius / 2;
    const dim3 grid(fv_divide_up(fv_row_length(job.source), FV_LANES),
                    fv_divide_up(rows, band_height));
    return fv_launch(large_median, grid, FV_LANES, 0, stream, job, band_height);
}
