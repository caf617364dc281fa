/* The filters that look at a window around each pixel. */
#include <fovea/filter.h>

#include "kernels/luma.h"
#include "kernels/run.h"

_Static_assert(FV_MAX_FILTER_SIZE == 2 * FV_MAX_RADIUS + 1, "the kernels take every size");

struct window {
    int32_t radius; /* 0 leaves a plane as it is */
};

typedef void (*plane_filter)(fv_plane source, fv_plane target, const struct window *window);

/* `chroma` is for the half-size planes of YUV. It is never wider than `window`. */
static fv_status filter_planes(const fv_image *image, plane_filter filter,
                               const struct window *window, const struct window *chroma,
                               fv_image **result)
{
    if (window->radius == 0) {
        *result = fv_image_ref(image);
        return FV_OK;
    }
    fv_pixels source, target = {.plane_count = 1};
    FV_TRY(fv_image_pixels(image, &source));
    if (chroma->radius == 0)
        FV_TRY(fv_image_new_first_plane(image, result, &target.planes[0]));
    else
        FV_TRY(fv_image_new(fv_image_describe(image), result, &target));
    for (int32_t i = 0; i < target.plane_count; i++)
        filter(source.planes[i], target.planes[i], i == 0 ? window : chroma);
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

static void mean_plane(fv_plane source, fv_plane target, const struct window *window)
{
    const struct fv_mean_job job = {source, target, window->radius};
    FV_RUN(mean, &job, target.height, fv_plane_bytes(&target) / (job.radius <= 2 ? 8 : 4));
}

fv_status fv_image_mean_filter(const fv_image *image, int32_t size, fv_image **result)
{
    return filter_squares(image, mean_plane, size, result);
}
