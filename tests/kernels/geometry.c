#include "check.h"

#include <math.h>
#include <string.h>

typedef fv_plane (*plane_maker)(int32_t width, int32_t height, int32_t channels);

static struct fv_surface random_surface(plane_maker make, fv_format format, int32_t width,
                                        int32_t height)
{
    struct fv_surface surface = {.info = {format, width, height, check_random(FV_BT601, FV_BT709),
                                          check_random(FV_RANGE_LIMITED, FV_RANGE_FULL)}};
    surface.planes[0] = make(width, height, format == FV_RGB || format == FV_BGR ? 3 : 1);
    if (fv_has_chroma(format))
        surface.planes[1] = make((width + 1) / 2, (height + 1) / 2, format == FV_NV12 ? 2 : 1);
    if (format == FV_I420)
        surface.planes[2] = make((width + 1) / 2, (height + 1) / 2, 1);
    return surface;
}

static fv_rect random_part(int32_t width, int32_t height)
{
    if (check_random(0, 1))
        return (fv_rect){0, 0, width, height};
    const int32_t x = check_random(0, width - 1), y = check_random(0, height - 1);
    return (fv_rect){x, y, check_random(1, width - x), check_random(1, height - y)};
}

/* Chooses what the jobs of a batch don't share. */
static void place_randomly(struct fv_to_tensor_job *job)
{
    const int32_t width = check_size(400), height = check_size(40);
    job->source = random_surface(check_input, check_random(FV_GRAY8, FV_NV12), width, height);
    job->crop = random_part(width, height);
    job->target = random_part(job->width, job->height);
    job->tensor = check_output_memory((size_t)job->width * job->height * fv_tensor_channels(job) *
                                      job->element_size);
}

static struct fv_to_tensor_job random_to_tensor(void)
{
    struct fv_to_tensor_job job = {
        .color = check_random(FV_GRAY8, FV_BGR),
        .width = check_size(150),
        .height = check_size(30),
        .layout = check_random(FV_NCHW, FV_NHWC),
        .element_size = 1 << check_random(0, 2),
    };
    place_randomly(&job);
    for (int32_t c = 0; c < 3; c++) {
        job.pad[c] = (uint8_t)check_random(0, 255);
        job.mean[c] = (float)check_random(0, 2550) / 10;
        job.std[c] = check_random(0, 2) ? (float)check_random(1, 2550) / 10 : 1;
        for (int32_t level = 0; level < 256; level++) {
            const float value = ((float)level - job.mean[c]) / job.std[c];
            memcpy(&job.elements[c][level], &value, sizeof value);
            if (job.element_size < 4)
                job.elements[c][level] = (uint32_t)check_random(0, UINT16_MAX);
        }
    }
    return job;
}

void check_to_tensor(void)
{
    const struct fv_to_tensor_job job = random_to_tensor();
    check_job(&job, job.height);
}

void check_to_tensors(void)
{
    enum {
        MOST = 40
    };
    struct fv_to_tensor_job jobs[MOST] = {random_to_tensor()};
    const int32_t count = check_random(1, check_random(0, 3) ? 6 : MOST);
    for (int32_t i = 1; i < count; i++) {
        jobs[i] = jobs[0];
        place_randomly(&jobs[i]);
    }
    check_batch(jobs, count);
}

/* A direction of luma or of chroma, with the sizes that its two planes have. */
struct scaling {
    struct fv_axis axis;
    int32_t source, target;
};

static struct scaling random_scaling(int32_t most, bool halving)
{
    const int32_t to = fv_min(check_size(most), FV_MAX_IMAGE_SIDE >> halving);
    const int32_t from = halving ? 2 * to : check_size(2 * most);
    if (check_random(0, 2))
        return (struct scaling){{from, to, 0}, from, to};
    const int32_t shift = check_random(0, 1);
    return (struct scaling){{from, to, shift}, (from + shift + 1) / 2, (to + 1) / 2};
}

static struct fv_resize_job random_resize(void)
{
    const bool halving = check_random(0, 4) == 0;
    const struct scaling across = random_scaling(200, halving), down = random_scaling(30, halving);
    const int32_t channels = check_random(1, 3);
    return (struct fv_resize_job){check_input(across.source, down.source, channels),
                                  check_output(across.target, down.target, channels), across.axis,
                                  down.axis, check_random(0, 2) == 0};
}

void check_resize(void)
{
    const struct fv_resize_job job = random_resize();
    check_job(&job, job.target.height);
}

void check_resample(void)
{
    const struct fv_resize_job sizes = random_resize();
    const struct fv_resample_job job = {sizes.source, sizes.target, sizes.across, sizes.down,
                                        check_random(FV_WINDOW_BOX, FV_WINDOW_WIDE_CUBIC)};
    check_job(&job, job.target.height);
}

void check_orient(void)
{
    const int32_t width = check_size(200), height = check_size(150), channels = check_random(1, 3);
    const fv_orientation orientation = check_random(0, 7);
    const bool turned = orientation & FV_TRANSPOSE;
    const struct fv_orient_job job = {
        check_input(turned ? height : width, turned ? width : height, channels),
        check_output(width, height, channels), orientation};
    check_job(&job, height);
}

static float random_within(float most)
{
    return most * (float)check_random(-1000, 1000) / 1000;
}

void check_warp(void)
{
    const int32_t channels = check_random(1, 3);
    struct fv_warp_job job = {
        .source = check_input(check_size(150), check_size(100), channels),
        .target = check_output(check_size(150), check_size(60), channels),
        .to_source = {{1, 0, 0, 0, 1, 0, 0, 0, 1}},
        .pad = (uint8_t)check_random(0, 255),
    };
    /* From the identity, through mild maps, to ones whose horizon crosses the target. */
    const float strength = (float[]){0, 0.05f, 0.3f, 3}[check_random(0, 3)];
    const float spread[] = {1, 1, 40, 1, 1, 40, 0.01f, 0.01f, 0};
    for (int32_t i = 0; i < 9; i++)
        job.to_source.m[i] += random_within(strength * spread[i]);
    if (check_random(0, 19) == 0)
        job.to_source.m[check_random(0, 8)] = (float[]){0, INFINITY, NAN}[check_random(0, 2)];
    check_job(&job, job.target.height);
}

void check_convert(void)
{
    const int32_t width = check_size(200), height = check_size(12);
    const fv_format from = check_random(FV_GRAY8, FV_NV12);
    const fv_format to = (from + check_random(0, 3)) % FV_NV12 + 1;
    const struct fv_convert_job job = {random_surface(check_input, from, width, height),
                                       random_surface(check_output, to, width, height)};
    check_job(&job, (height + 1) / 2);
}

void check_narrow(void)
{
    const int32_t width = check_size(200), height = check_size(12), channels = check_random(1, 3);
    const struct fv_narrow_job job = {check_input(width, height, 2 * channels),
                                      check_output(width, height, channels), check_random(1, 8)};
    check_job(&job, height);
}

void check_fill(void)
{
    const struct fv_fill_job job = {
        check_output(check_size(200), check_size(12), check_random(1, 3)),
        (uint8_t)check_random(0, 255)};
    check_job(&job, job.target.height);
}
