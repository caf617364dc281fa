/* The frame of the filters whose window reaches no further than the next run. A block stages a tile
 * and its margins in shared memory, where the plane's edges are fixed, and a thread then makes a
 * run from its own and its two neighbours in each of the window's rows.
 *
 * A filter has `job`, `radius`, `channels`, `fold(index, size)`, which brings an index back into
 * the plane, and `apply(window)`. */
#ifndef FOVEA_KERNELS_CUDA_SMALL_WINDOW_CUH
#define FOVEA_KERNELS_CUDA_SMALL_WINDOW_CUH

#include "kernels/cuda/rows.cuh"
#include "kernels/table/window.h"

constexpr int32_t FV_WINDOW_TILE_HEIGHT = 4 * FV_WARPS;
constexpr int32_t FV_WINDOW_PITCH = FV_TILE_WIDTH + 2 * FV_RUN_LENGTH;

/* The compiler drops the work on those bytes that a filter leaves unread. */
using fv_window_row = fv_run<3 * FV_RUN_LENGTH>;

/* The tile's first byte is byte `origin` of row `top`. */
template <typename Filter>
FV_DEVICE void fv_stage_tile(const fv_plane &source, int32_t origin, int32_t top, int32_t lines,
                             uint8_t *tile)
{
    constexpr int32_t across = FV_WINDOW_PITCH / FV_RUN_LENGTH;
    constexpr int32_t most = (FV_WINDOW_TILE_HEIGHT + 2 * Filter::radius) * across;
    constexpr int32_t turns = (most + FV_THREADS - 1) / FV_THREADS;
    fv_run<FV_RUN_LENGTH> runs[turns] = {};
#pragma unroll
    for (int32_t turn = 0; turn < turns; turn++) {
        const uint32_t i = turn * FV_THREADS + fv_thread_in_block();
        if ((int32_t)i < lines * across)
            runs[turn] = fv_load<FV_RUN_LENGTH>(
                fv_row(&source, Filter::fold(top + (int32_t)(i / across), source.height)),
                origin + (int32_t)(i % across) * FV_RUN_LENGTH, fv_row_length(source));
    }
#pragma unroll
    for (int32_t turn = 0; turn < turns; turn++) {
        const int32_t i = turn * FV_THREADS + fv_thread_in_block();
        if (i < lines * across)
            fv_store_aligned(tile + i * FV_RUN_LENGTH, runs[turn]);
    }
}

/* Fills in the pixels beyond the ends of the rows, where the tile has them. */
template <typename Filter>
FV_DEVICE void fv_fix_tile(int32_t width, int32_t origin, int32_t lines, uint8_t *tile)
{
    constexpr int32_t radius = Filter::radius, channels = Filter::channels;
    for (int32_t i = fv_thread_in_block(); i < lines * 2 * radius; i += FV_THREADS) {
        uint8_t *line = tile + i / (2 * radius) * FV_WINDOW_PITCH;
        const int32_t step = i % (2 * radius) - radius, x = step < 0 ? step : width + step;
        const int32_t to = x * channels - origin, from = Filter::fold(x, width) * channels - origin;
#pragma unroll
        for (int32_t c = 0; c < channels; c++) {
            if (fv_min(to, from) + c >= 0 && fv_max(to, from) + c < FV_WINDOW_PITCH)
                line[to + c] = line[from + c];
        }
    }
}

template <typename Filter> __global__ void fv_filter_tiles(const __grid_constant__ Filter filter)
{
    constexpr int32_t radius = Filter::radius, size = 2 * radius + 1;
    static_assert((radius + 1) * Filter::channels <= FV_RUN_LENGTH, "the margins are one run");
    __shared__ uint4 memory[(FV_WINDOW_TILE_HEIGHT + 2 * radius) * FV_WINDOW_PITCH / sizeof(uint4)];
    uint8_t *tile = (uint8_t *)memory;
    const fv_plane &source = filter.job.source, &target = filter.job.target;
    const int32_t origin = (int32_t)blockIdx.x * FV_TILE_WIDTH - FV_RUN_LENGTH;
    const int32_t top = blockIdx.y * FV_WINDOW_TILE_HEIGHT, length = fv_row_length(source);
    const int32_t height = fv_min(FV_WINDOW_TILE_HEIGHT, source.height - top);

    fv_stage_tile<Filter>(source, origin, top - radius, height + 2 * radius, tile);
    __syncthreads();
    if (origin < 0 || origin + FV_WINDOW_PITCH > length) {
        fv_fix_tile<Filter>(source.width, origin, height + 2 * radius, tile);
        __syncthreads();
    }
    if (fv_first_of_run() >= length)
        return;
#pragma unroll 1
    for (int32_t y = threadIdx.y; y < height; y += FV_WARPS) {
        fv_window_row window[size];
#pragma unroll
        for (int32_t k = 0; k < size; k++)
            window[k] = fv_load_aligned<sizeof(fv_window_row)>(tile + (y + k) * FV_WINDOW_PITCH +
                                                               threadIdx.x * FV_RUN_LENGTH);
        fv_store(fv_row(&target, top + y), fv_first_of_run(), length, filter.apply(window));
    }
}

template <template <int32_t, int32_t> class Filter, int32_t Radius, typename Job>
cudaError_t fv_launch_small_window(const Job &job, cudaStream_t stream)
{
    const auto launch = [&](auto filter) {
        return fv_launch_tiles(fv_filter_tiles<decltype(filter)>, fv_row_length(job.target),
                               job.target.height, FV_TILE_WIDTH, FV_WINDOW_TILE_HEIGHT, stream,
                               filter);
    };
    return job.source.channels == 1   ? launch(Filter<Radius, 1>{job})
           : job.source.channels == 2 ? launch(Filter<Radius, 2>{job})
                                      : launch(Filter<Radius, 3>{job});
}

#endif
