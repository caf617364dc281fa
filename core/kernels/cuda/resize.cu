/* Exact halving streams whole runs. Other scales load the taps of a few neighbours together, as
 * whole words, unless they lie so far apart that single bytes are less to fetch. */
#include "kernels/cuda/rows.cuh"
#include "kernels/cuda/taps.cuh"

namespace
{

constexpr int32_t RUN_PIXELS = 4, TILE_WIDTH = FV_LANES * RUN_PIXELS;
constexpr int32_t ROWS = 4, TILE_HEIGHT = FV_WARPS * ROWS;

/* Of a thread that halves: the fewest that make whole 16-byte loads and 8-byte stores. */
constexpr __host__ __device__ int32_t halved_length(int32_t channels)
{
    return channels == 3 ? 24 : 16;
}

template <int32_t Channels> __global__ void halve(const __grid_constant__ fv_resize_job job)
{
    constexpr int32_t count = halved_length(Channels);
    const int32_t start = (blockIdx.x * FV_LANES + threadIdx.x) * count;
    const int32_t y = blockIdx.y * FV_WARPS + threadIdx.y, length = fv_row_length(job.target);
    if (y >= job.target.height)
        return;
    const uint8_t *lower = fv_row(&job.source, fv_min(2 * y + 1, job.source.height - 1));
    const auto top = fv_load<2 * count>(fv_row(&job.source, 2 * y), 2 * start, 2 * length);
    const auto bottom = fv_load<2 * count>(lower, 2 * start, 2 * length);
    uint8_t bytes[count];
#pragma unroll
    for (int32_t i = 0; i < count; i++) {
        /* With even weights, the bilinear blend drops no bits before its last rounding. */
        const int32_t left = 2 * i - i % Channels, right = left + Channels;
        bytes[i] = (uint8_t)((top[left] + top[right] + bottom[left] + bottom[right] + 2) >> 2);
    }
    fv_store_together(fv_row(&job.target, y), start, length, fv_pack(bytes));
}

template <bool Nearest> FV_DEVICE fv_short_taps taps_of(fv_axis axis, int32_t size, int32_t i)
{
    if (!Nearest)
        return fv_short_taps_of(axis, size, i);
    const uint16_t nearest = (uint16_t)fv_nearest_of(axis, size, i);
    return {nearest, nearest, 0};
}

template <int32_t Channels, bool Nearest>
FV_DEVICE fv_run<RUN_PIXELS * Channels>
sample_run(const fv_plane &source, const fv_short_taps (&columns)[RUN_PIXELS], fv_short_taps rows)
{
    const uint8_t *top = fv_row(&source, rows.first), *bottom = fv_row(&source, rows.second);
    uint8_t bytes[RUN_PIXELS * Channels];
#pragma unroll
    for (int32_t i = 0; i < RUN_PIXELS * Channels; i++) {
        const fv_short_taps taps = columns[i / Channels];
        const int32_t left = taps.first * Channels + i % Channels;
        const int32_t right = taps.second * Channels + i % Channels;
        bytes[i] = Nearest ? top[left]
                           : fv_blend_taps(top[left], top[right], bottom[left], bottom[right],
                                           taps.weight, rows.weight);
    }
    return fv_pack(bytes);
}

/* Eight bytes of a source row, which hold all the taps of a group of target pixels. They lie in
 * three aligned words, all inside the row. */
template <int32_t Channels> struct window {
    static constexpr int32_t pixels = RUN_PIXELS / Channels, count = pixels * Channels;

    int32_t start;            /* of the words */
    uint32_t skew;            /* __byte_perm()'s selector of the window among them */
    uint32_t pairs[2];        /* and those of the left and right taps of two target bytes each */
    uint32_t weights[pixels]; /* of the left and right taps, in a word's halves */

    /* False if some tap is outside it. `length` is that of the row's whole words. */
    __device__ __forceinline__ bool place(const fv_short_taps *columns, int32_t length)
    {
        const int32_t first = fv_min(columns[0].first * Channels, length - 8);
        start = fv_min(first & ~3, length - 12);
        skew = 0x3210 + 0x1111 * (first - start);
        pairs[0] = pairs[1] = 0;
        int32_t last = 0;
#pragma unroll
        for (int32_t i = 0; i < count; i++) {
            const fv_short_taps taps = columns[i / Channels];
            const uint32_t left = taps.first * Channels + i % Channels - first;
            const uint32_t right = taps.second * Channels + i % Channels - first;
            pairs[i / 2] |= (left | right << 4) << 8 * (i % 2);
            weights[i / Channels] = taps.weight << 16 | (FV_TAP_ONE - taps.weight);
            last = fv_max(last, right);
        }
        return start >= 0 && last < 8;
    }

    /* As fv_blend_across(). */
    __device__ __forceinline__ void blend_across(const uint8_t *row,
                                                 uint32_t (&blends)[count]) const
    {
        const uint32_t *words = (const uint32_t *)(row + start);
        const uint32_t low = __byte_perm(words[0], words[1], skew);
        const uint32_t high = __byte_perm(words[1], words[2], skew);
#pragma unroll
        for (int32_t i = 0; i < count; i++) {
            const uint32_t taps = __byte_perm(low, high, pairs[i / 2]),
                           both = weights[i / Channels];
            blends[i] = (i % 2 ? __dp2a_hi(both, taps, 0u) : __dp2a_lo(both, taps, 0u)) >>
                        (FV_TAP_BITS - FV_CARRY_BITS);
        }
    }
};

template <int32_t Channels, int32_t Groups>
FV_DEVICE fv_run<RUN_PIXELS * Channels> sample_windows(const fv_plane &source,
                                                       const window<Channels> (&windows)[Groups],
                                                       fv_short_taps rows)
{
    constexpr int32_t count = window<Channels>::count;
    uint8_t bytes[RUN_PIXELS * Channels];
#pragma unroll
    for (int32_t group = 0; group < Groups; group++) {
        uint32_t top[count], bottom[count];
        windows[group].blend_across(fv_row(&source, rows.first), top);
        windows[group].blend_across(fv_row(&source, rows.second), bottom);
#pragma unroll
        for (int32_t i = 0; i < count; i++)
            bytes[group * count + i] = fv_blend_down(top[i], bottom[i], rows.weight);
    }
    return fv_pack(bytes);
}

template <int32_t Channels, bool Nearest>
__global__ void resize(const __grid_constant__ fv_resize_job job)
{
    __shared__ fv_short_taps tile_columns[TILE_WIDTH], tile_rows[TILE_HEIGHT];
    const fv_plane &source = job.source, &target = job.target;
    const int32_t left = blockIdx.x * TILE_WIDTH, top = blockIdx.y * TILE_HEIGHT;
    const int32_t thread = fv_thread_in_block(), spare = thread - TILE_WIDTH;
    if (spare < 0)
        tile_columns[thread] =
            taps_of<Nearest>(job.across, source.width, fv_min(left + thread, target.width - 1));
    else if (spare < TILE_HEIGHT)
        tile_rows[spare] =
            taps_of<Nearest>(job.down, source.height, fv_min(top + spare, target.height - 1));
    __syncthreads();

    const int32_t first_column = threadIdx.x * RUN_PIXELS, first_row = threadIdx.y * ROWS;
    if (left + first_column >= target.width || top + first_row >= target.height)
        return;
    fv_short_taps columns[RUN_PIXELS];
#pragma unroll
    for (int32_t i = 0; i < RUN_PIXELS; i++)
        columns[i] = tile_columns[first_column + i];
    constexpr int32_t group = window<Channels>::pixels;
    window<Channels> windows[RUN_PIXELS / group];
    /* At twice the target's width, a window still has all of its group's taps. */
    bool by_words = !Nearest && ((uintptr_t)source.data | source.stride) % 4 == 0 &&
                    (group == 1 || job.across.from <= 2 * job.across.to);
#pragma unroll
    for (int32_t i = 0; i < RUN_PIXELS / group; i++)
        by_words &= windows[i].place(columns + i * group, fv_row_length(source) & ~3);

    /* No store comes between the rows' loads, which leaves them free to overlap. */
    fv_run<RUN_PIXELS * Channels> runs[ROWS];
    if (by_words) {
#pragma unroll
        for (int32_t k = 0; k < ROWS; k++)
            runs[k] = sample_windows(source, windows, tile_rows[first_row + k]);
    } else {
#pragma unroll
        for (int32_t k = 0; k < ROWS; k++)
            runs[k] = sample_run<Channels, Nearest>(source, columns, tile_rows[first_row + k]);
    }
#pragma unroll
    for (int32_t k = 0; k < ROWS; k++) {
        if (top + first_row + k < target.height)
            fv_store(fv_row(&target, top + first_row + k), (left + first_column) * Channels,
                     target.width * Channels, runs[k]);
    }
}

} // namespace

cudaError_t fv_launch_resize(const fv_resize_job &job, int32_t rows, cudaStream_t stream)
{
    const int32_t channels = job.target.channels;
    if (!job.nearest && fv_axis_halves(job.across) && fv_axis_halves(job.down) &&
        job.source.width == 2 * job.target.width && job.source.height >= 2 * rows - 1) {
        const std::array kernels{halve<1>, halve<2>, halve<3>};
        return fv_launch_tiles(kernels[channels - 1], fv_row_length(job.target), rows,
                               FV_LANES * halved_length(channels), FV_WARPS, stream, job);
    }
    const std::array nearest{resize<1, true>, resize<2, true>, resize<3, true>};
    const std::array bilinear{resize<1, false>, resize<2, false>, resize<3, false>};
    return fv_launch_tiles((job.nearest ? nearest : bilinear)[channels - 1], job.target.width, rows,
                           TILE_WIDTH, TILE_HEIGHT, stream, job);
}
