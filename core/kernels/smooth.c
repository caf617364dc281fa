/* The filters that look at a window around each pixel. */
#include <fovea/filter.h>

#include "base/base.h"
#include "kernels/luma.h"
#include "kernels/run.h"

#include <math.h>
#include <string.h>

_Static_assert(FV_MAX_FILTER_SIZE == 2 * FV_MAX_RADIUS + 1, "the kernels take every size");

struct window {
    int32_t radius;                     /* 0 leaves a plane as it is */
    uint8_t weights[FV_MAX_RADIUS + 1]; /* of a Gaussian */
};

typedef void (*plane_filter)(fv_queue *queue, fv_plane source, fv_plane target,
                             const struct window *window);

/* `chroma` is for the half-size planes of YUV. */
static fv_status filter_planes(const fv_image *image, plane_filter filter,
                               const struct window *window, const struct window *chroma,
                               fv_image **result)
{
    if (window->radius == 0) {
        *result = fv_image_ref(image);
        return FV_OK;
    }
    const fv_pixels source = fv_image_planes(image);
    fv_pixels target = {.plane_count = 1};
    if (chroma->radius == 0)
        FV_TRY(fv_image_new_first_plane(image, result, &target.planes[0]));
    else
        FV_TRY(fv_image_new_on(fv_image_queue(image), fv_image_describe(image), result, &target));
    for (int32_t i = 0; i < target.plane_count; i++)
        filter(fv_image_queue(image), source.planes[i], target.planes[i], i == 0 ? window : chroma);
    return FV_OK;
}

static fv_status check_size(int32_t size)
{
    if (size < 1 || size > FV_MAX_FILTER_SIZE || size % 2 == 0)
        return fv_fail(FV_INVALID, "a filter's size must be odd and from 1 to %d, not %d",
                       FV_MAX_FILTER_SIZE, size);
    return FV_OK;
}

static fv_status filter_squares(const fv_image *image, plane_filter filter, int32_t size,
                                fv_image **result)
{
    *result = NULL;
    FV_TRY(check_size(size));
    return filter_planes(image, filter, &(struct window){.radius = size / 2},
                         &(struct window){.radius = size / 4}, result);
}

static void mean_plane(fv_queue *queue, fv_plane source, fv_plane target,
                       const struct window *window)
{
    const struct fv_mean_job job = {source, target, window->radius};
    FV_RUN(queue, mean, &job, target.height, fv_plane_bytes(&target) / (job.radius <= 2 ? 8 : 4));
}

fv_status fv_image_mean_filter(const fv_image *image, int32_t size, fv_image **result)
{
    return filter_squares(image, mean_plane, size, result);
}

static void median_plane(fv_queue *queue, fv_plane source, fv_plane target,
                         const struct window *window)
{
    const struct fv_median_job job = {source, target, window->radius};
    const int32_t eighths = job.radius <= 3 ? job.radius * job.radius : 64;
    FV_RUN(queue, median, &job, target.height, fv_plane_bytes(&target) * eighths / 8);
}

fv_status fv_image_median(const fv_image *image, int32_t size, fv_image **result)
{
    return filter_squares(image, median_plane, size, result);
}

static void gaussian_plane(fv_queue *queue, fv_plane source, fv_plane target,
                           const struct window *window)
{
    struct fv_gaussian_job job = {.source = source, .target = target, .radius = window->radius};
    memcpy(job.weights, window->weights, sizeof job.weights);
    FV_RUN(queue, gaussian, &job, target.height, fv_plane_bytes(&target) * (job.radius + 2) / 24);
}

/* Each weight's rounding error passes to the next one in, so that thin tails are not lost. */
static struct window sample_gaussian(int32_t radius, double sigma)
{
    double heights[FV_MAX_RADIUS + 1], total = 1, error = 0;
    for (int32_t step = 1; step <= radius; step++) {
        heights[step] = exp(-0.5 * (step / sigma) * (step / sigma));
        total += 2 * heights[step];
    }
    struct window window = {0};
    int32_t centre = 256;
    for (int32_t step = radius; step >= 1; step--) {
        const double weight = 256 * heights[step] / total + error;
        window.weights[step] = (uint8_t)lrint(weight);
        error = weight - window.weights[step];
        centre -= 2 * window.weights[step];
        if (window.radius == 0 && window.weights[step] > 0)
            window.radius = step;
    }
    window.weights[0] = (uint8_t)centre;
    return window;
}

fv_status fv_image_gaussian(const fv_image *image, const fv_gaussian_options *options,
                            fv_image **result)
{
    /* OpenCV's, for the sizes up to 9 when no sigma is given. */
    static const struct window customary[] = {
        {0, {0}}, {1, {128, 64}}, {2, {96, 64, 16}}, {3, {72, 56, 28, 8}}, {4, {60, 51, 30, 13, 4}},
    };
    *result = NULL;
    fv_gaussian_options asked;
    FV_TRY(fv_copy_sized(&asked, sizeof asked, options));
    if (!(asked.sigma >= 0 && asked.sigma <= FV_MAX_GAUSSIAN_SIGMA))
        return fv_fail(FV_INVALID, "a Gaussian's sigma must be from 0 to %d, not %g",
                       FV_MAX_GAUSSIAN_SIGMA, asked.sigma);
    if (asked.size == 0)
        asked.size = asked.sigma > 0 ? (int32_t)lrint(6 * asked.sigma + 1) | 1 : 3;
    FV_TRY(check_size(asked.size));

    const int32_t radius = asked.size / 2;
    const double sigma = asked.sigma > 0 ? asked.sigma : 0.3 * radius + 0.5;
    const struct window window = asked.sigma == 0 && radius < (int32_t)G_N_ELEMENTS(customary)
                                     ? customary[radius]
                                     : sample_gaussian(radius, sigma);
    const struct window chroma = sample_gaussian((radius + 1) / 2, sigma / 2);
    return filter_planes(image, gaussian_plane, &window, &chroma, result);
}
