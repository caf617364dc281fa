/* A block counts a band of one tile in shared memory, and adds the result to the tile's counts. */
#include "kernels/cuda/luma.cuh"
#include "kernels/cuda/rows.cuh"
#include "kernels/table/window.h"

#include <algorithm>

namespace
{

/* Interleaved copies of the counters, so that no picture makes two lanes share a bank. */
constexpr int32_t COPIES = FV_LANES, QUADS = COPIES / 4;

/* Bands are small enough to fill the card, and large enough to outweigh clearing and adding. */
constexpr int64_t WANTED_BLOCKS = 2048, MIN_BAND_PIXELS = 1 << 14, MAX_BAND_PIXELS = 1 << 16;

struct band {
    int32_t left, right, top, height;
};

/* Runs start at multiples of their length, wherever the tile does, so that loads are aligned. */
template <fv_luma_source Luma>
FV_DEVICE void count_inside(const fv_plane &source, band area, uint32_t *counters)
{
    constexpr int32_t size = fv_bytes_per_luma(Luma), count = FV_RUN_LENGTH * size;
    constexpr int32_t depth = fv_rows_in_flight(count);
    const int32_t origin = area.left / FV_RUN_LENGTH * FV_RUN_LENGTH;
    const uint32_t across = fv_divide_up(area.right - origin, FV_RUN_LENGTH);
    const uint32_t total = across * area.height;

    for (uint32_t first = fv_thread_in_block(); first < total; first += depth * FV_THREADS) {
        fv_run<count> runs[depth];
        int32_t starts[depth];
#pragma unroll
        for (int32_t k = 0; k < depth; k++) {
            const uint32_t index = fv_min(first + k * FV_THREADS, total - 1);
            starts[k] = origin + index % across * FV_RUN_LENGTH;
            runs[k] = fv_load<count>(fv_mirrored_row(&source, area.top + index / across),
                                     starts[k] * size, source.width * size);
        }
#pragma unroll
        for (int32_t k = 0; k < depth; k++) {
            if (first + k * FV_THREADS >= total)
                break;
            uint8_t bytes[count];
            fv_unpack(runs[k], bytes);
            const int32_t begin = area.left - starts[k], end = area.right - starts[k];
            if (begin <= 0 && end >= FV_RUN_LENGTH) {
#pragma unroll
                for (int32_t i = 0; i < FV_RUN_LENGTH; i++)
                    atomicAdd(&counters[fv_luma_at(bytes, i, Luma) * COPIES], 1u);
            } else {
#pragma unroll
                for (int32_t i = 0; i < FV_RUN_LENGTH; i++)
                    atomicAdd(&counters[fv_luma_at(bytes, i, Luma) * COPIES],
                              (uint32_t)(i >= begin && i < end));
            }
        }
    }
}

template <fv_luma_source Luma>
FV_DEVICE void count_mirrored(const fv_plane &source, band area, uint32_t *counters)
{
    const int32_t width = area.right - area.left;
    for (int32_t i = fv_thread_in_block(); i < width * area.height; i += FV_THREADS) {
        const uint8_t *row = fv_mirrored_row(&source, area.top + i / width);
        const int32_t x = fv_mirror_index(area.left + i % width, source.width);
        atomicAdd(&counters[fv_luma_at(row, x, Luma) * COPIES], 1u);
    }
}

/* The grid is bands by columns of tiles by rows of tiles. */
template <fv_luma_source Luma>
__global__ void histogram(const __grid_constant__ fv_histogram_job job, int32_t band_height)
{
    const int32_t left = blockIdx.y * job.tile_width, right = left + job.tile_width;
    const int32_t tile_top = blockIdx.z * job.tile_height;
    const int32_t top = tile_top + blockIdx.x * band_height;
    const int32_t height =
        fv_min(band_height, fv_min(tile_top + job.tile_height, job.height) - top);
    if (height <= 0)
        return;

    __shared__ uint4 quads[FV_LEVELS * QUADS];
    uint32_t *counters = (uint32_t *)quads;
    const int32_t thread = fv_thread_in_block();
#pragma unroll
    for (int32_t i = 0; i < QUADS; i++)
        quads[i * FV_THREADS + thread] = make_uint4(0, 0, 0, 0);
    __syncthreads();

    const int32_t edge = fv_clamp(job.source.width, left, right);
    if (left < edge)
        count_inside<Luma>(job.source, {left, edge, top, height}, counters + thread % COPIES);
    count_mirrored<Luma>(job.source, {edge, right, top, height}, counters + thread % COPIES);
    __syncthreads();

    uint32_t sum = 0;
#pragma unroll
    for (int32_t i = 0; i < QUADS; i++) {
        /* The lanes that are served together start in banks of their own. */
        const uint4 four = quads[thread * QUADS + (i + thread) % QUADS];
        sum += four.x + four.y + four.z + four.w;
    }
    const size_t tile = (size_t)blockIdx.z * gridDim.y + blockIdx.y;
    if (sum)
        atomicAdd(&job.counts[tile * FV_LEVELS + thread], sum);
}

} // namespace

cudaError_t fv_launch_histogram(const fv_histogram_job &job, int32_t rows, cudaStream_t stream)
{
    const int32_t columns = job.width / job.tile_width;
    const cudaError_t cleared =
        cudaMemsetAsync(job.counts, 0, sizeof *job.counts * FV_LEVELS * columns * rows, stream);
    if (cleared != cudaSuccess)
        return cleared;

    const int32_t band_pixels = (int32_t)std::clamp((int64_t)job.width * job.height / WANTED_BLOCKS,
                                                    MIN_BAND_PIXELS, MAX_BAND_PIXELS);
    const int32_t bands = fv_divide_up(job.tile_height, fv_divide_up(band_pixels, job.tile_width));
    const std::array kernels{histogram<FV_EACH_BYTE>, histogram<FV_LUMA_OF_RGB>,
                             histogram<FV_LUMA_OF_BGR>};
    return fv_launch(kernels[job.luma], dim3(bands, columns, rows), dim3(FV_LANES, FV_WARPS), 0,
                     stream, job, fv_divide_up(job.tile_height, bands));
}
