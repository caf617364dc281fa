/* A first kernel lists every span's weights. In the second, a warp makes part of one row: it weighs
 * a stretch of the source down its columns into shared memory, and then across. Spans that are
 * longer than a stretch take several. */
#include "kernels/cuda/runs.cuh"
#include "kernels/cuda/scratch.cuh"

namespace
{

constexpr int32_t STRETCH = FV_LANES * FV_RUN_LENGTH; /* in source pixels */
constexpr int32_t PIXELS_PER_LANE = 4;

/* The spans of one direction. What neighbouring lanes read lies side by side. */
struct span_table {
    int32_t *entries;
    int32_t size;

    __device__ int32_t &first(int32_t i) const
    {
        return entries[i];
    }
    __device__ int32_t &end(int32_t i) const
    {
        return entries[size + i];
    }
    __device__ int32_t &weight(int32_t i, int32_t k) const
    {
        return entries[(2 + k) * size + i];
    }
};

__global__ void list_spans(const __grid_constant__ fv_resample_job job, span_table columns,
                           span_table rows)
{
    const bool across = blockIdx.y == 0;
    const span_table table = across ? columns : rows;
    const int32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= table.size)
        return;
    fv_span span = fv_span_of(across ? job.across : job.down, job.window,
                              across ? job.source.width : job.source.height, i);
    table.first(i) = span.first;
    table.end(i) = span.first + span.count;
    for (int32_t k = 0; k < span.count; k++)
        table.weight(i, k) = fv_next_weight(&span);
}

FV_DEVICE int32_t drop_bits(int32_t value, int32_t bits)
{
    return (value + (1 << (bits - 1))) >> bits;
}

FV_DEVICE void weigh_down(const fv_plane &source, span_table rows, int32_t y, int32_t start,
                          int32_t carry, int16_t *mixed)
{
    const int32_t first = rows.first(y), count = rows.end(y) - first;
    int32_t sums[FV_RUN_LENGTH] = {};
#pragma unroll 2
    for (int32_t k = 0; k < count; k++) {
        const auto run =
            fv_load<FV_RUN_LENGTH>(fv_row(&source, first + k), start, fv_row_length(source));
        const int32_t weight = rows.weight(y, k);
#pragma unroll
        for (int32_t i = 0; i < FV_RUN_LENGTH; i++)
            sums[i] += run[i] * weight;
    }
    const int32_t bits = FV_SPAN_BITS - carry;
    fv_run<2 * FV_RUN_LENGTH> halves;
#pragma unroll
    for (int32_t i = 0; i < halves.word_count; i++)
        halves.words[i] = (uint16_t)drop_bits(sums[2 * i], bits) |
                          (uint32_t)drop_bits(sums[2 * i + 1], bits) << 16;
    fv_store_aligned((uint8_t *)mixed, halves);
}

/* Adds the part of column `x`'s span that lies in the stretch from `origin`. */
template <int32_t Channels>
FV_DEVICE void weigh_across(span_table columns, int32_t x, int32_t origin, const int16_t *mixed,
                            int32_t (&sums)[Channels])
{
    const int32_t first = columns.first(x), end = fv_min(columns.end(x), origin + STRETCH);
    for (int32_t at = fv_max(first, origin); at < end; at++) {
        const int32_t weight = columns.weight(x, at - first);
#pragma unroll
        for (int32_t c = 0; c < Channels; c++)
            sums[c] += mixed[(at - origin) * Channels + c] * weight;
    }
}

template <int32_t Channels>
__global__ void resample(const __grid_constant__ fv_resample_job job, span_table columns,
                         span_table rows, int32_t tile_width)
{
    __shared__ uint4 memory[FV_WARPS][STRETCH * Channels * sizeof(int16_t) / sizeof(uint4)];
    int16_t *mixed = (int16_t *)memory[threadIdx.y];
    const int32_t carry = fv_carry_bits(job.window);
    const int32_t lane = threadIdx.x, y = blockIdx.y * FV_WARPS + threadIdx.y;
    const int32_t left = blockIdx.x * tile_width, right = fv_min(left + tile_width, columns.size);
    if (y >= rows.size)
        return;

    int32_t sums[PIXELS_PER_LANE][Channels] = {};
    const int32_t end = columns.end(right - 1);
    for (int32_t origin = columns.first(left) & -FV_RUN_LENGTH; origin < end; origin += STRETCH) {
        const int32_t length = fv_min(end - origin, STRETCH) * Channels;
        for (int32_t i = lane * FV_RUN_LENGTH; i < length; i += FV_LANES * FV_RUN_LENGTH)
            weigh_down(job.source, rows, y, origin * Channels + i, carry, mixed + i);
        __syncwarp();
#pragma unroll
        for (int32_t k = 0; k < PIXELS_PER_LANE; k++) {
            if (left + k * FV_LANES + lane < right)
                weigh_across(columns, left + k * FV_LANES + lane, origin, mixed, sums[k]);
        }
        __syncwarp();
    }
#pragma unroll
    for (int32_t i = 0; i < PIXELS_PER_LANE * Channels; i++) {
        const int32_t k = i / Channels, c = i % Channels, x = left + k * FV_LANES + lane;
        if (x < right)
            fv_row(&job.target, y)[x * Channels + c] =
                (uint8_t)fv_clamp(drop_bits(sums[k][c], FV_SPAN_BITS + carry), 0, 255);
    }
}

} // namespace

cudaError_t fv_launch_resample(const fv_resample_job &job, int32_t rows, cudaStream_t stream)
{
    const int32_t width = job.target.width;
    const int32_t longest = fv_longest_span(job.across, job.window, job.source.width);
    const size_t column_entries = (size_t)(2 + longest) * width;
    const size_t row_entries =
        (size_t)(2 + fv_longest_span(job.down, job.window, job.source.height)) * rows;
    void *memory = nullptr;
    cudaError_t status =
        fv_take_scratch(&memory, (column_entries + row_entries) * sizeof(int32_t), stream);
    if (status != cudaSuccess)
        return status;
    const span_table across = {(int32_t *)memory, width};
    const span_table down = {across.entries + column_entries, rows};

    /* As many columns as one stretch serves. */
    const int32_t room = fv_max(STRETCH - FV_RUN_LENGTH - longest, 0);
    const int32_t tile_width =
        fv_min(room * job.across.to / job.across.from + 1, FV_LANES * PIXELS_PER_LANE);
    const std::array kernels{resample<1>, resample<2>, resample<3>};
    status = fv_launch(list_spans, dim3(fv_divide_up(fv_max(width, rows), FV_LANES), 2), FV_LANES,
                       0, stream, job, across, down);
    if (status == cudaSuccess)
        status = fv_launch_tiles(kernels[job.target.channels - 1], width, rows, tile_width,
                                 FV_WARPS, stream, job, across, down, tile_width);
    const cudaError_t freed = cudaFreeAsync(memory, stream);
    return status != cudaSuccess ? status : freed;
}
