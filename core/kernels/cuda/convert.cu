/* A thread converts one run in each of two rows, with the chroma that they share. */
#include "kernels/cuda/rows.cuh"

namespace
{

constexpr int32_t PIXELS = FV_RUN_LENGTH, SQUARES = PIXELS / 2;

/* Those pixels, in registers. */
template <fv_format Format> struct patch {
    static constexpr bool yuv = Format == FV_I420 || Format == FV_NV12;
    static constexpr int32_t channels = Format == FV_RGB || Format == FV_BGR ? 3 : 1;
    static constexpr int32_t length = PIXELS * channels;

    uint8_t rows[2][length];
    uint8_t u[SQUARES], v[SQUARES];
};

/* An odd height's last row counts twice. */
template <fv_format Format>
FV_DEVICE void load(const fv_surface &source, int32_t x, int32_t pair, patch<Format> &pixels)
{
    constexpr int32_t length = patch<Format>::length;
    const fv_plane *planes = source.planes;
    fv_run<length> rows[2];
#pragma unroll
    for (int32_t k = 0; k < 2; k++)
        rows[k] = fv_load<length>(fv_row(planes, fv_min(2 * pair + k, planes->height - 1)),
                                  x * pixels.channels, fv_row_length(*planes));
    if constexpr (Format == FV_NV12) {
        const auto both = fv_load<PIXELS>(fv_row(&planes[1], pair), x, fv_row_length(planes[1]));
#pragma unroll
        for (int32_t i = 0; i < SQUARES; i++) {
            pixels.u[i] = both[2 * i];
            pixels.v[i] = both[2 * i + 1];
        }
    } else if constexpr (Format == FV_I420) {
        const auto u = fv_load<SQUARES>(fv_row(&planes[1], pair), x / 2, planes[1].width);
        const auto v = fv_load<SQUARES>(fv_row(&planes[2], pair), x / 2, planes[2].width);
        fv_unpack(u, pixels.u);
        fv_unpack(v, pixels.v);
    }
    fv_unpack(rows[0], pixels.rows[0]);
    fv_unpack(rows[1], pixels.rows[1]);
}

template <fv_format Format>
FV_DEVICE void store_chroma(const fv_surface &target, int32_t x, int32_t pair,
                            const patch<Format> &pixels)
{
    const fv_plane *planes = target.planes;
    if constexpr (Format == FV_NV12) {
        uint8_t both[PIXELS];
#pragma unroll
        for (int32_t i = 0; i < PIXELS; i++)
            both[i] = i % 2 ? pixels.v[i / 2] : pixels.u[i / 2];
        fv_store(fv_row(&planes[1], pair), x, fv_row_length(planes[1]), fv_pack(both));
    } else {
        fv_store(fv_row(&planes[1], pair), x / 2, planes[1].width, fv_pack(pixels.u));
        fv_store(fv_row(&planes[2], pair), x / 2, planes[2].width, fv_pack(pixels.v));
    }
}

/* A view for the functions of color.h, which the compiler sees through. */
template <fv_format Format> FV_DEVICE fv_surface surface_of(patch<Format> &pixels, int32_t row)
{
    return {{pixels.yuv ? FV_I420 : Format, PIXELS, 1, FV_BT601, FV_RANGE_LIMITED},
            {{pixels.rows[row], 0, PIXELS, 1, pixels.channels},
             {pixels.u, 0, SQUARES, 1, 1},
             {pixels.v, 0, SQUARES, 1, 1}}};
}

template <fv_format From, fv_format To>
FV_DEVICE void convert_row(patch<From> &from, patch<To> &to, int32_t row, const fv_yuv_gains &gains)
{
    const fv_surface source = surface_of(from, row);
#pragma unroll
    for (int32_t i = 0; i < PIXELS; i++) {
        if constexpr (!patch<To>::yuv)
            fv_pixel_as(To, &source, &gains, i, 0, &to.rows[row][i * to.channels]);
        else if constexpr (patch<From>::yuv)
            to.rows[row][i] = from.rows[row][i];
        else
            to.rows[row][i] = fv_rgb_to(FV_COMPONENT_Y, fv_rgb_at(&source, &gains, i, 0));
    }
}

/* Only the first `width` pixels exist; if that is odd, the last counts twice. */
template <fv_format From, fv_format To>
FV_DEVICE void convert_chroma(patch<From> &from, patch<To> &to, int32_t width,
                              const fv_yuv_gains &gains)
{
#pragma unroll
    for (int32_t i = 0; i < SQUARES; i++) {
        if constexpr (patch<From>::yuv) {
            to.u[i] = from.u[i];
            to.v[i] = from.v[i];
        } else {
            const fv_surface upper = surface_of(from, 0), lower = surface_of(from, 1);
            const auto column = [&](int32_t x) {
                const fv_rgb a = fv_rgb_at(&upper, &gains, x, 0),
                             b = fv_rgb_at(&lower, &gains, x, 0);
                return fv_rgb{a.red + b.red, a.green + b.green, a.blue + b.blue};
            };
            const fv_rgb left = column(2 * i), right = 2 * i + 1 < width ? column(2 * i + 1) : left;
            const fv_rgb mean = {(left.red + right.red + 2) >> 2,
                                 (left.green + right.green + 2) >> 2,
                                 (left.blue + right.blue + 2) >> 2};
            to.u[i] = fv_rgb_to(FV_COMPONENT_U, mean);
            to.v[i] = fv_rgb_to(FV_COMPONENT_V, mean);
        }
    }
}

template <fv_format From, fv_format To>
__global__ void convert(const __grid_constant__ fv_convert_job job,
                        const __grid_constant__ fv_yuv_gains gains)
{
    const fv_plane &first = job.target.planes[0];
    const int32_t x = fv_first_of_run(), pair = blockIdx.y * FV_WARPS + threadIdx.y;
    if (2 * pair >= first.height)
        return;
    patch<From> from;
    patch<To> to;
    load(job.source, x, pair, from);
#pragma unroll
    for (int32_t row = 0; row < 2; row++) {
        convert_row(from, to, row, gains);
        if (2 * pair + row < first.height)
            fv_store_together(fv_row(&first, 2 * pair + row), x * to.channels, fv_row_length(first),
                              fv_pack(to.rows[row]));
    }
    if constexpr (patch<To>::yuv) {
        convert_chroma(from, to, first.width - x, gains);
        store_chroma(job.target, x, pair, to);
    }
}

using kernel = void (*)(fv_convert_job, fv_yuv_gains);

template <fv_format From, fv_format To> kernel between()
{
    /* Exchanging red and blue is the same either way. */
    if constexpr (From == FV_BGR && To == FV_RGB)
        return convert<To, From>;
    else if constexpr (From != To)
        return convert<From, To>;
    else
        return nullptr;
}

template <fv_format From> std::array<kernel, 5> kernels_from()
{
    return {between<From, FV_GRAY8>(), between<From, FV_RGB>(), between<From, FV_BGR>(),
            between<From, FV_I420>(), between<From, FV_NV12>()};
}

} // namespace

cudaError_t fv_launch_convert(const fv_convert_job &job, int32_t rows, cudaStream_t stream)
{
    const std::array kernels{kernels_from<FV_GRAY8>(), kernels_from<FV_RGB>(),
                             kernels_from<FV_BGR>(), kernels_from<FV_I420>(),
                             kernels_from<FV_NV12>()};
    const fv_image_info &from = job.source.info, &to = job.target.info;
    return fv_launch_tiles(kernels[from.format - FV_GRAY8][to.format - FV_GRAY8], to.width, rows,
                           FV_TILE_WIDTH, FV_WARPS, stream, job, fv_yuv_gains_of(&from));
}
