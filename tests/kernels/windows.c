#include "check.h"

/* Small radii each have code of their own; the largest are nearest to overflowing. */
static int32_t random_radius(void)
{
    switch (check_random(0, 9)) {
    case 0:
        return FV_MAX_RADIUS;
    case 1:
    case 2:
        return check_random(1, FV_MAX_RADIUS);
    default:
        return check_random(1, 6);
    }
}

static void random_planes(int32_t most_width, int32_t most_height, fv_plane *source,
                          fv_plane *target)
{
    const int32_t width = check_size(most_width), height = check_size(most_height);
    const int32_t channels = check_random(1, 3);
    *source = check_input(width, height, channels);
    *target = check_output(width, height, channels);
}

void check_mean(void)
{
    struct fv_mean_job job = {.radius = random_radius()};
    random_planes(200, 40, &job.source, &job.target);
    check_job(&job, job.target.height);
}

void check_gaussian(void)
{
    struct fv_gaussian_job job = {.radius = random_radius()};
    random_planes(200, 20, &job.source, &job.target);
    const int32_t side = check_random(1, 127);
    for (int32_t i = 0; i < side; i++)
        job.weights[check_random(1, job.radius)]++;
    job.weights[0] = 256 - 2 * side;
    check_job(&job, job.target.height);
}

void check_median(void)
{
    struct fv_median_job job = {.radius = random_radius()};
    /* Variants work in tiles, of many columns for large windows and of some rows for small. */
    const bool wide = check_random(0, 3) == 0;
    random_planes(wide ? 1200 : 200, wide || job.radius > 6 ? 8 : 70, &job.source, &job.target);
    if (job.source.width > 6000 || job.source.height > 400) /* or it would take minutes */
        job.radius = fv_min(job.radius, 4);
    check_job(&job, job.target.height);
}
