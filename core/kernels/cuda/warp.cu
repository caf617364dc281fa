/* A thread makes a short run. A warp covers a few rows rather than one long one, so that its taps
 * stay within a few lines of the cache however the picture is turned. */
#include "kernels/cuda/runs.cuh"

namespace
{

constexpr int32_t RUN_PIXELS = 4, RUNS_ACROSS = 8;
constexpr int32_t TILE_WIDTH = RUNS_ACROSS * RUN_PIXELS, TILE_HEIGHT = FV_THREADS / RUNS_ACROSS;

template <int32_t Channels>
FV_DEVICE void warp_pixel(const fv_warp_job &job, int32_t x, int32_t y, uint8_t *pixel)
{
    const fv_plane &source = job.source;
    const float *m = job.to_source.m, scale = 1.0f / fv_linear_form(m + 6, x, y);
    const int32_t across = fv_fix_position(fv_linear_form(m, x, y) * scale, source.width);
    const int32_t down = fv_fix_position(fv_linear_form(m + 3, x, y) * scale, source.height);
    const int32_t left = across >> FV_TAP_BITS, top = down >> FV_TAP_BITS;
    const ptrdiff_t corner = top * source.stride + left * Channels;
#pragma unroll
    for (int32_t c = 0; c < Channels; c++) {
        const auto tap = [&](int32_t right, int32_t below) {
            const bool inside = (uint32_t)(left + right) < (uint32_t)source.width &&
                                (uint32_t)(top + below) < (uint32_t)source.height;
            return inside ? source.data[corner + below * source.stride + right * Channels + c]
                          : job.pad;
        };
        pixel[c] = fv_blend_square(tap(0, 0), tap(1, 0), tap(0, 1), tap(1, 1),
                                   across & (FV_TAP_ONE - 1), down & (FV_TAP_ONE - 1));
    }
}

template <int32_t Channels> __global__ void warp(const __grid_constant__ fv_warp_job job)
{
    const int32_t x = blockIdx.x * TILE_WIDTH + fv_thread_in_block() % RUNS_ACROSS * RUN_PIXELS;
    const int32_t y = blockIdx.y * TILE_HEIGHT + fv_thread_in_block() / RUNS_ACROSS;
    if (x >= job.target.width || y >= job.target.height)
        return;
    uint8_t bytes[RUN_PIXELS * Channels];
#pragma unroll
    for (int32_t i = 0; i < RUN_PIXELS; i++)
        warp_pixel<Channels>(job, x + i, y, bytes + i * Channels);
    fv_store(fv_row(&job.target, y), x * Channels, job.target.width * Channels, fv_pack(bytes));
}

} // namespace

cudaError_t fv_launch_warp(const fv_warp_job &job, int32_t rows, cudaStream_t stream)
{
    const std::array kernels{warp<1>, warp<2>, warp<3>};
    return fv_launch_tiles(kernels[job.target.channels - 1], job.target.width, rows, TILE_WIDTH,
                           TILE_HEIGHT, stream, job);
}
