/* The fused pass. The grid's third dimension is the batch, which travels in the kernel's
 * parameters, so that a launch needs no copy and no memory of its own. A thread makes one column of
 * a tile, and a warp's taps and elements lie side by side. */
#include "kernels/cuda/taps.cuh"

namespace
{

constexpr int32_t MAX_BATCH = 32, TILE_WIDTH = FV_LANES, TILE_HEIGHT = 8 * FV_WARPS;
constexpr uint16_t PADDING = UINT16_MAX; /* as a weight */

/* What differs from job to job. */
struct item {
    uint8_t *planes[3]; /* at the crop's corner, or just before it where chroma starts there */
    ptrdiff_t strides[3];
    void *tensor;
    uint16_t crop_width, crop_height, left, top, width, height;
    uint8_t skip_x, skip_y; /* from the planes' corner to the crop's */
    uint8_t format, gains;
};

struct batch {
    item items[MAX_BATCH];
    fv_yuv_gains gains[4];
    int32_t width, height;
    int32_t pixel_step;
    /* From here on, by channel of grey or RGB, whatever order the tensor has. */
    size_t channel_starts[3];
    uint8_t pad[3];
    float mean[3], std[3];           /* of floats, whose table would not fit */
    uint16_t elements[3][FV_LEVELS]; /* of the narrower types */
};

static_assert(sizeof(batch) <= 4096, "the limit on a kernel's parameters");
static_assert(FV_THREADS == FV_LEVELS, "each thread makes the elements of one level");

template <typename Element, int32_t Channels> struct tile {
    Element elements[Channels][FV_LEVELS];
    fv_short_taps columns[TILE_WIDTH], rows[TILE_HEIGHT];
};

FV_DEVICE fv_short_taps place(int32_t crop_size, int32_t skip, int32_t target_size, int32_t i)
{
    if (i < 0 || i >= target_size)
        return {0, 0, PADDING};
    const fv_short_taps taps = fv_short_taps_of({crop_size, target_size, 0}, crop_size, i);
    return {(uint16_t)(taps.first + skip), (uint16_t)(taps.second + skip), taps.weight};
}

template <fv_format Format> FV_DEVICE fv_surface surface_of(const item &job)
{
    fv_surface surface = {};
    surface.info.format = Format;
#pragma unroll
    for (int32_t i = 0; i < 3; i++) {
        surface.planes[i].data = job.planes[i];
        surface.planes[i].stride = job.strides[i];
    }
    surface.planes[0].channels = Format == FV_RGB || Format == FV_BGR ? 3 : 1;
    return surface;
}

template <fv_format Format, typename Element, int32_t Channels>
FV_DEVICE void make_column(const batch &jobs, const item &job,
                           const tile<Element, Channels> &shared)
{
    constexpr fv_format color = Channels == 1 ? FV_GRAY8 : FV_RGB;
    const fv_surface source = surface_of<Format>(job);
    const fv_yuv_gains gains = jobs.gains[job.gains];
    const fv_short_taps columns = shared.columns[threadIdx.x];
    const int32_t x = blockIdx.x * TILE_WIDTH + threadIdx.x, top = blockIdx.y * TILE_HEIGHT;

    for (int32_t k = threadIdx.y; k < fv_min(TILE_HEIGHT, jobs.height - top); k += FV_WARPS) {
        const fv_short_taps rows = shared.rows[k];
        uint8_t levels[3] = {jobs.pad[0], jobs.pad[1], jobs.pad[2]};
        if (columns.weight != PADDING && rows.weight != PADDING) {
            uint8_t taps[4][3];
            fv_pixel_as(color, &source, &gains, columns.first, rows.first, taps[0]);
            fv_pixel_as(color, &source, &gains, columns.second, rows.first, taps[1]);
            fv_pixel_as(color, &source, &gains, columns.first, rows.second, taps[2]);
            fv_pixel_as(color, &source, &gains, columns.second, rows.second, taps[3]);
#pragma unroll
            for (int32_t c = 0; c < Channels; c++)
                levels[c] = fv_blend_taps(taps[0][c], taps[1][c], taps[2][c], taps[3][c],
                                          columns.weight, rows.weight);
        }
        Element *pixel =
            (Element *)job.tensor + (size_t)((top + k) * jobs.width + x) * jobs.pixel_step;
#pragma unroll
        for (int32_t c = 0; c < Channels; c++)
            pixel[jobs.channel_starts[c]] = shared.elements[c][levels[c]];
    }
}

template <typename Element, int32_t Channels>
__global__ void to_tensors(const __grid_constant__ batch jobs)
{
    __shared__ tile<Element, Channels> shared;
    const item &job = jobs.items[blockIdx.z];
    const int32_t left = blockIdx.x * TILE_WIDTH, top = blockIdx.y * TILE_HEIGHT;
    const int32_t thread = fv_thread_in_block(), spare = thread - TILE_WIDTH;
#pragma unroll
    for (int32_t c = 0; c < Channels; c++) {
        if constexpr (sizeof(Element) == sizeof(float))
            shared.elements[c][thread] = ((float)thread - jobs.mean[c]) / jobs.std[c];
        else
            shared.elements[c][thread] = (Element)jobs.elements[c][thread];
    }
    if (spare < 0)
        shared.columns[thread] =
            place(job.crop_width, job.skip_x, job.width, left + thread - job.left);
    else if (spare < TILE_HEIGHT)
        shared.rows[spare] = place(job.crop_height, job.skip_y, job.height, top + spare - job.top);
    __syncthreads();

    if (left + (int32_t)threadIdx.x >= jobs.width)
        return;
    switch (job.format) {
    case FV_GRAY8:
        return make_column<FV_GRAY8>(jobs, job, shared);
    case FV_RGB:
        return make_column<FV_RGB>(jobs, job, shared);
    case FV_BGR:
        return make_column<FV_BGR>(jobs, job, shared);
    case FV_I420:
        return make_column<FV_I420>(jobs, job, shared);
    default:
        return make_column<FV_NV12>(jobs, job, shared);
    }
}

void describe_tensor(const fv_to_tensor_job &job, batch &jobs)
{
    jobs.width = job.width;
    jobs.height = job.height;
    jobs.pixel_step = (int32_t)fv_tensor_index(&job, 0, 1, 0);
    for (int32_t c = 0; c < fv_tensor_channels(&job); c++) {
        const int32_t channel = job.color == FV_BGR ? 2 - c : c;
        jobs.channel_starts[c] = fv_tensor_index(&job, channel, 0, 0);
        jobs.pad[c] = job.pad[channel];
        jobs.mean[c] = job.mean[channel];
        jobs.std[c] = job.std[channel];
        for (int32_t level = 0; level < FV_LEVELS; level++)
            jobs.elements[c][level] = (uint16_t)job.elements[channel][level];
    }
}

void describe_item(const fv_to_tensor_job &job, batch &jobs, int32_t index)
{
    const fv_image_info &info = job.source.info;
    item &added = jobs.items[index];
    added.tensor = job.tensor;
    added.crop_width = (uint16_t)job.crop.width;
    added.crop_height = (uint16_t)job.crop.height;
    added.left = (uint16_t)job.target.x;
    added.top = (uint16_t)job.target.y;
    added.width = (uint16_t)job.target.width;
    added.height = (uint16_t)job.target.height;
    added.skip_x = job.crop.x % 2;
    added.skip_y = job.crop.y % 2;
    added.format = (uint8_t)info.format;
    added.gains = (uint8_t)(2 * info.matrix + info.range);
    jobs.gains[added.gains] = fv_yuv_gains_of(&info);

    const int32_t planes = info.format == FV_I420 ? 3 : info.format == FV_NV12 ? 2 : 1;
    for (int32_t i = 0; i < planes; i++) {
        const int32_t scale = i == 0 ? 2 : 1;
        const fv_rect corner = {job.crop.x / 2 * scale, job.crop.y / 2 * scale, 0, 0};
        added.planes[i] = fv_plane_part(&job.source.planes[i], corner).data;
        added.strides[i] = job.source.planes[i].stride;
    }
}

} // namespace

cudaError_t fv_launch_to_tensors(const fv_to_tensor_job *jobs, int32_t count, cudaStream_t stream)
{
    if (count == 0)
        return cudaSuccess;
    const std::array gray{to_tensors<uint8_t, 1>, to_tensors<uint16_t, 1>, to_tensors<float, 1>};
    const std::array color{to_tensors<uint8_t, 3>, to_tensors<uint16_t, 3>, to_tensors<float, 3>};
    const auto kernel = (jobs->color == FV_GRAY8 ? gray : color)[jobs->element_size / 2];
    batch some = {};
    describe_tensor(*jobs, some);

    cudaError_t status = cudaSuccess;
    for (int32_t first = 0; first < count && status == cudaSuccess; first += MAX_BATCH) {
        const int32_t taken = fv_min(count - first, MAX_BATCH);
        for (int32_t i = 0; i < taken; i++)
            describe_item(jobs[first + i], some, i);
        const dim3 grid(fv_divide_up(some.width, TILE_WIDTH),
                        fv_divide_up(some.height, TILE_HEIGHT), taken);
        status = fv_launch(kernel, grid, dim3(FV_LANES, FV_WARPS), 0, stream, some);
    }
    return status;
}

cudaError_t fv_launch_to_tensor(const fv_to_tensor_job &job, int32_t, cudaStream_t stream)
{
    return fv_launch_to_tensors(&job, 1, stream);
}
