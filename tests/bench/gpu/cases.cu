#include "cases.cuh"

namespace
{

constexpr bool STREAMING = true, OTHER = false;

struct format {
    const char *name;
    fv_format id;
    double bytes_per_pixel;
};

constexpr format GRAY = {"grey", FV_GRAY8, 1}, RGB = {"RGB", FV_RGB, 3}, BGR = {"BGR", FV_BGR, 3};
constexpr format I420 = {"I420", FV_I420, 1.5}, NV12 = {"NV12", FV_NV12, 1.5};

/* Rows are padded as the pool pads them. */
fv_plane plane_at(uint8_t *data, int32_t width, int32_t height, int32_t channels)
{
    return {data, (width * channels + 63) / 64 * 64, width, height, channels};
}

fv_surface surface_at(uint8_t *data, fv_format id, int32_t width, int32_t height)
{
    fv_surface surface = {{id, width, height, FV_BT709, FV_RANGE_LIMITED}, {}};
    fv_plane *planes = surface.planes;
    planes[0] = plane_at(data, width, height, id == FV_RGB || id == FV_BGR ? 3 : 1);
    const int32_t count = id == FV_I420 ? 3 : id == FV_NV12 ? 2 : 1;
    for (int32_t i = 1; i < count; i++)
        planes[i] = plane_at(fv_row(&planes[i - 1], planes[i - 1].height), width / 2, height / 2,
                             id == FV_NV12 ? 2 : 1);
    return surface;
}

int32_t rows_of(const frames &batch)
{
    return batch.height * batch.count;
}

fv_plane source_of(const frames &batch, int32_t channels)
{
    return plane_at(batch.input, batch.width, rows_of(batch), channels);
}

fv_plane target_of(const frames &batch, int32_t channels)
{
    return plane_at(batch.output, batch.width, rows_of(batch), channels);
}

std::string named(const std::string &what, int32_t channels)
{
    return what + (channels == 1 ? ", luma" : ", RGB");
}

fv_luma_source luma_of(int32_t channels)
{
    return channels == 1 ? FV_EACH_BYTE : FV_LUMA_OF_RGB;
}

bench_case fill()
{
    return {"fill, RGB", STREAMING, 3, [](const frames &batch) {
                return fv_launch_fill({target_of(batch, 3), 114}, rows_of(batch), batch.stream);
            }};
}

bench_case narrow()
{
    return {"narrow, luma", STREAMING, 3, [](const frames &batch) {
                return fv_launch_narrow({source_of(batch, 2), target_of(batch, 1), 8},
                                        rows_of(batch), batch.stream);
            }};
}

bench_case convert(format from, format to)
{
    const auto launch = [=](const frames &batch) {
        const fv_convert_job job = {surface_at(batch.input, from.id, batch.width, rows_of(batch)),
                                    surface_at(batch.output, to.id, batch.width, rows_of(batch))};
        return fv_launch_convert(job, rows_of(batch) / 2, batch.stream);
    };
    return {std::string("convert ") + from.name + " to " + to.name, STREAMING,
            from.bytes_per_pixel + to.bytes_per_pixel, launch};
}

bench_case orient(const char *name, fv_orientation orientation, int32_t channels)
{
    const auto launch = [=](const frames &batch) {
        const fv_plane target = orientation & FV_TRANSPOSE
                                    ? plane_at(batch.output, rows_of(batch), batch.width, channels)
                                    : target_of(batch, channels);
        return fv_launch_orient({source_of(batch, channels), target, orientation}, target.height,
                                batch.stream);
    };
    return {named(name, channels), STREAMING, 2.0 * channels, launch};
}

fv_resize_job scaling(const frames &batch, int32_t to, int32_t from, int32_t channels)
{
    const fv_axis across = {batch.width, batch.width * to / from, 0};
    const fv_axis down = {rows_of(batch), rows_of(batch) * to / from, 0};
    return {source_of(batch, channels), plane_at(batch.output, across.to, down.to, channels),
            across, down, false};
}

/* To no less than half, so that every byte of the source is read. */
bench_case resize(const char *name, int32_t to, int32_t from, int32_t channels)
{
    const auto launch = [=](const frames &batch) {
        const fv_resize_job job = scaling(batch, to, from, channels);
        return fv_launch_resize(job, job.target.height, batch.stream);
    };
    return {named(name, channels), STREAMING, channels * (1 + 1.0 * to * to / from / from), launch};
}

bench_case resample(const char *name, fv_window window, int32_t channels)
{
    const auto launch = [=](const frames &batch) {
        const fv_resize_job sizes = scaling(batch, 1, 3, channels);
        return fv_launch_resample({sizes.source, sizes.target, sizes.across, sizes.down, window},
                                  sizes.target.height, batch.stream);
    };
    return {named(name, channels), OTHER, channels * (1 + 1.0 / 9), launch};
}

/* A shear, so that even a tall image stays within itself. */
bench_case warp(int32_t channels)
{
    const auto launch = [=](const frames &batch) {
        const fv_warp_job job = {source_of(batch, channels),
                                 target_of(batch, channels),
                                 {{0.999f, 0, 0.3f, 0.02f, 1, -2.4f, 0, 0, 1}},
                                 0};
        return fv_launch_warp(job, rows_of(batch), batch.stream);
    };
    return {named("warp", channels), OTHER, 2.0 * channels, launch};
}

bench_case histogram(int32_t channels)
{
    const auto launch = [=](const frames &batch) {
        const fv_histogram_job job = {source_of(batch, channels),
                                      luma_of(channels),
                                      batch.width,
                                      rows_of(batch),
                                      batch.width,
                                      batch.height,
                                      batch.counts};
        return fv_launch_histogram(job, batch.count, batch.stream);
    };
    return {named("histogram", channels), STREAMING, 1.0 * channels, launch};
}

bench_case level_table()
{
    const auto launch = [](const frames &batch) {
        return fv_launch_level_table({batch.counts, 1, FV_RULE_EQUALIZE, 0, true, batch.output},
                                     batch.count, batch.stream);
    };
    return {"level_table, one a frame", OTHER, 0, launch};
}

bench_case look_up(int32_t channels)
{
    const auto launch = [=](const frames &batch) {
        const fv_look_up_job job = {source_of(batch, channels),
                                    target_of(batch, channels),
                                    luma_of(channels),
                                    batch.tables,
                                    {}};
        return fv_launch_look_up(job, rows_of(batch), batch.stream);
    };
    return {named("look_up", channels), STREAMING, 2.0 * channels, launch};
}

/* Its three kernels in turn, which read a frame twice and write it once. */
bench_case equalize(int32_t channels)
{
    const auto launch = [count = histogram(channels).launch,
                         apply = look_up(channels).launch](const frames &batch) {
        const size_t counts = sizeof *batch.counts * FV_LEVELS * batch.count;
        cudaError_t status = cudaMemsetAsync(batch.counts, 0, counts, batch.stream);
        if (status == cudaSuccess)
            status = count(batch);
        if (status == cudaSuccess)
            status =
                fv_launch_level_table({batch.counts, 1, FV_RULE_EQUALIZE, 0, true, batch.tables},
                                      batch.count, batch.stream);
        return status == cudaSuccess ? apply(batch) : status;
    };
    return {named("equalize", channels), STREAMING, 3.0 * channels, launch};
}

bench_case blend_tables(int32_t channels)
{
    const auto launch = [=](const frames &batch) {
        const fv_blend_tables_job job = {source_of(batch, channels),
                                         target_of(batch, channels),
                                         luma_of(channels),
                                         batch.width / TILES_EACH_WAY,
                                         batch.height / TILES_EACH_WAY,
                                         TILES_EACH_WAY,
                                         TILES_EACH_WAY * batch.count,
                                         batch.tables,
                                         channels == 1};
        return fv_launch_blend_tables(job, rows_of(batch), batch.stream);
    };
    return {named("blend_tables", channels), STREAMING, 2.0 * channels, launch};
}

void set_weights(fv_gaussian_job &job)
{
    const int32_t share = 256 / (2 * job.radius + 1);
    for (int32_t step = 0; step <= job.radius; step++)
        job.weights[step] = (uint8_t)(step ? share : 256 - 2 * job.radius * share);
}

template <typename Job>
bench_case window(const std::string &name,
                  cudaError_t (*launcher)(const Job &, int32_t, cudaStream_t), int32_t size,
                  int32_t channels, bool streaming)
{
    const auto launch = [=](const frames &batch) {
        Job job = {};
        job.source = source_of(batch, channels);
        job.target = target_of(batch, channels);
        job.radius = size / 2;
        if constexpr (std::is_same_v<Job, fv_gaussian_job>)
            set_weights(job);
        return launcher(job, rows_of(batch), batch.stream);
    };
    return {named(name + " of " + std::to_string(size), channels), streaming, 2.0 * channels,
            launch};
}

/* The jobs are kept, since making them is not the launcher's work. */
bench_case to_tensors()
{
    const auto launch = [jobs = std::vector<fv_to_tensor_job>()](const frames &batch) mutable {
        const size_t room = (size_t)batch.width * batch.height * ROOM_PER_PIXEL;
        jobs.resize(batch.count);
        for (int32_t i = 0; i < batch.count; i++) {
            fv_to_tensor_job &job = jobs[i];
            job.source = surface_at(batch.input + i * room, FV_NV12, batch.width, batch.height);
            job.tensor = batch.output + i * room;
            job.width = batch.width / 2;
            job.height = batch.height / 2;
            job.crop = {0, 0, batch.width, batch.height};
            job.target = {0, 0, job.width, job.height};
            job.color = FV_RGB;
            job.layout = FV_NCHW;
            job.element_size = sizeof(float);
            job.std[0] = job.std[1] = job.std[2] = 255;
        }
        return fv_launch_to_tensors(jobs.data(), batch.count, batch.stream);
    };
    return {"to_tensors, NV12 to floats of half the size", OTHER, 1.5 + 3, launch};
}

} // namespace

std::vector<bench_case> all_cases()
{
    std::vector<bench_case> cases = {
        fill(),
        narrow(),
        convert(NV12, RGB),
        convert(I420, RGB),
        convert(RGB, NV12),
        convert(I420, NV12),
        convert(RGB, BGR),
        convert(RGB, GRAY),
        to_tensors(),
    };
    for (const int32_t channels : {1, 3}) {
        cases.insert(cases.end(),
                     {
                         orient("mirror", FV_FLIP_X, channels),
                         orient("transpose", FV_TRANSPOSE, channels),
                         resize("resize to a half", 1, 2, channels),
                         resize("resize to two thirds", 2, 3, channels),
                         histogram(channels),
                         look_up(channels),
                         equalize(channels),
                         blend_tables(channels),
                         resample("resample to a third, by area", FV_WINDOW_BOX, channels),
                         resample("resample to a third, antialiased", FV_WINDOW_TRIANGLE, channels),
                         warp(channels),
                     });
        for (const int32_t size : {3, 5, 9, 15, 101}) {
            cases.push_back(window("mean", fv_launch_mean, size, channels, size <= 15));
            cases.push_back(window("gaussian", fv_launch_gaussian, size, channels, size <= 5));
            if (size <= 15)
                cases.push_back(window("median", fv_launch_median, size, channels, OTHER));
        }
    }
    cases.push_back(level_table());
    return cases;
}
