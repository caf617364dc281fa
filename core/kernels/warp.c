#include "kernels/surface.h"

#include <math.h>

static double cross(fv_point origin, fv_point a, fv_point b)
{
    return (a.x - origin.x) * (b.y - origin.y) - (a.y - origin.y) * (b.x - origin.x);
}

/* Going round either way, since the other way only mirrors the result. */
static bool is_convex(const fv_point *corners)
{
    int32_t turns = 0;
    for (int32_t i = 0; i < 4; i++) {
        const double turn = cross(corners[i], corners[(i + 1) % 4], corners[(i + 3) % 4]);
        if (isnormal(turn))
            turns += turn > 0 ? 1 : -1;
    }
    return turns == 4 || turns == -4;
}

/* One past the limit stands for any more, and is refused when the image is made. */
static int32_t longer_edge(fv_point a, fv_point b, fv_point c, fv_point d)
{
    const double length = fmax(hypot(a.x - b.x, a.y - b.y), hypot(c.x - d.x, c.y - d.y));
    return (int32_t)lround(CLAMP(length, 1, FV_MAX_IMAGE_SIDE + 1));
}

/* The map that lays a rectangle at the origin onto `corners`. A corner's depth is in proportion to
 * the area of the triangle that the other three make. */
static fv_transform rectangle_onto(const fv_point *corners, int32_t width, int32_t height)
{
    const fv_point origin = corners[0], right = corners[1], far = corners[2], below = corners[3];
    const double area = cross(far, below, right);
    const double right_depth = cross(below, origin, far) / area;
    const double below_depth = cross(right, far, origin) / area;
    return (fv_transform){{(right.x * right_depth - origin.x) / width,
                           (below.x * below_depth - origin.x) / height, origin.x,
                           (right.y * right_depth - origin.y) / width,
                           (below.y * below_depth - origin.y) / height, origin.y,
                           (right_depth - 1) / width, (below_depth - 1) / height, 1}};
}

/* The same map between the indices of samples that are `pitch` pixels apart. */
static struct fv_projection between_samples(const fv_transform *map, double pitch)
{
    const fv_transform to_pixels = {{pitch, 0, pitch / 2, 0, pitch, pitch / 2, 0, 0, 1}};
    const fv_transform to_samples = {{1 / pitch, 0, -0.5, 0, 1 / pitch, -0.5, 0, 0, 1}};
    const fv_transform halfway = fv_transform_chain(&to_pixels, map);
    const fv_transform whole = fv_transform_chain(&halfway, &to_samples);
    struct fv_projection projection;
    for (int32_t i = 0; i < 9; i++)
        projection.m[i] = (float)whole.m[i];
    return projection;
}

fv_status fv_image_warp(const fv_image *image, const fv_warp_options *options, fv_image **result,
                        fv_transform *to_input)
{
    *result = NULL;
    fv_warp_options known;
    FV_TRY(fv_copy_sized(&known, sizeof known, options));
    const fv_point *corners = known.corners;
    if (!is_convex(corners))
        return fv_fail(FV_INVALID, "the corners must go round a convex shape: top left, top right, "
                                   "bottom right, bottom left");
    if (fv_min(known.width, known.height) < 0 ||
        fv_max(known.width, known.height) > FV_MAX_IMAGE_SIDE)
        return fv_fail(FV_INVALID, "cannot warp to %dx%d: a side is from 1 to %d", known.width,
                       known.height, FV_MAX_IMAGE_SIDE);
    if (!known.width)
        known.width = longer_edge(corners[0], corners[1], corners[3], corners[2]);
    if (!known.height)
        known.height = longer_edge(corners[0], corners[3], corners[1], corners[2]);

    const fv_pixels source = fv_image_planes(image);
    fv_pixels target;
    FV_TRY(fv_image_new_sized(image, known.width, known.height, result, &target));
    const fv_transform map = rectangle_onto(corners, known.width, known.height);
    for (int32_t i = 0; i < target.plane_count; i++) {
        const struct fv_warp_job job = {source.planes[i], target.planes[i],
                                        between_samples(&map, i ? 2 : 1),
                                        fv_level_of_gray(fv_image_describe(image), i, known.pad)};
        FV_RUN(fv_image_queue(image), warp, &job, job.target.height, fv_plane_bytes(&job.target));
    }
    if (to_input)
        *to_input = map;
    return FV_OK;
}
