/* Flips go from run to run. Transposition goes through a square tile in shared memory, so that both
 * the loads and the stores lie along rows. */
#include "kernels/cuda/rows.cuh"

namespace
{

template <int32_t Channels, bool Reversed>
__global__ void flip(const __grid_constant__ fv_orient_job job)
{
    constexpr int32_t count = FV_RUN_LENGTH * Channels;
    const int32_t start = fv_first_of_run() * Channels, length = fv_row_length(job.target);
    const auto load = [&](int32_t y) {
        const int32_t row = job.orientation & FV_FLIP_Y ? job.target.height - 1 - y : y;
        return fv_load<count>(fv_row(&job.source, row), Reversed ? length - start - count : start,
                              length);
    };
    fv_change_rows(job.target, start, load, [](const fv_run<count> &run) {
        uint8_t bytes[count];
#pragma unroll
        for (int32_t i = 0; i < count; i++)
            bytes[i] = run[(FV_RUN_LENGTH - 1 - i / Channels) * Channels + i % Channels];
        return Reversed ? fv_pack(bytes) : run;
    });
}

/* So that a tile's row is at least one line of the cache. */
constexpr __host__ __device__ int32_t tile_side(int32_t channels)
{
    return channels == 1 ? 128 : 64;
}

template <int32_t Channels> __global__ void transpose(const __grid_constant__ fv_orient_job job)
{
    constexpr int32_t side = tile_side(Channels), count = FV_RUN_LENGTH * Channels;
    constexpr int32_t across = side / FV_RUN_LENGTH, down = FV_THREADS / across,
                      turns = side / down;
    /* The lanes that gather one row read FV_RUN_LENGTH rows apart; a gap puts them in other banks.
     */
    constexpr int32_t pitch = side * Channels, group = FV_RUN_LENGTH * pitch + 128 / across;
    __shared__ uint4 memory[across * group / sizeof(uint4)];
    uint8_t *tile = (uint8_t *)memory;

    const int32_t width = job.target.width, height = job.target.height;
    const int32_t left = blockIdx.x * side, top = blockIdx.y * side;
    const int32_t run = fv_thread_in_block() % across, first_line = fv_thread_in_block() / across;
    const bool flip_x = job.orientation & FV_FLIP_X, flip_y = job.orientation & FV_FLIP_Y;

    fv_run<count> runs[turns];
#pragma unroll
    for (int32_t turn = 0; turn < turns; turn++) {
        const int32_t x = fv_min(left + first_line + turn * down, width - 1);
        runs[turn] = fv_load<count>(fv_row(&job.source, flip_x ? width - 1 - x : x),
                                    (flip_y ? height - top - side : top) * Channels + run * count,
                                    height * Channels);
    }
#pragma unroll
    for (int32_t turn = 0; turn < turns; turn++) {
        const int32_t line = first_line + turn * down;
        fv_store_aligned(tile + line / FV_RUN_LENGTH * group + line % FV_RUN_LENGTH * pitch +
                             run * count,
                         runs[turn]);
    }
    __syncthreads();

    for (int32_t line = first_line; line < fv_min(side, height - top); line += down) {
        const uint8_t *column = tile + run * group + (flip_y ? side - 1 - line : line) * Channels;
        uint8_t bytes[count];
#pragma unroll
        for (int32_t i = 0; i < count; i++)
            bytes[i] = column[i / Channels * pitch + i % Channels];
        fv_store(fv_row(&job.target, top + line), left * Channels + run * count, width * Channels,
                 fv_pack(bytes));
    }
}

} // namespace

cudaError_t fv_launch_orient(const fv_orient_job &job, int32_t rows, cudaStream_t stream)
{
    const int32_t width = job.target.width, channels = job.target.channels;
    if (job.orientation & FV_TRANSPOSE) {
        const std::array kernels{transpose<1>, transpose<2>, transpose<3>};
        return fv_launch_tiles(kernels[channels - 1], width, rows, tile_side(channels),
                               tile_side(channels), stream, job);
    }
    if (job.orientation & FV_FLIP_X) {
        const std::array kernels{flip<1, true>, flip<2, true>, flip<3, true>};
        return fv_launch_tiles(kernels[channels - 1], width, rows, FV_TILE_WIDTH,
                               fv_tile_height(FV_RUN_LENGTH * channels), stream, job);
    }
    return fv_launch_tiles(flip<1, false>, width * channels, rows, FV_TILE_WIDTH,
                           fv_tile_height(FV_RUN_LENGTH), stream, job);
}
