#include "kernels/surface.h"

/* Which part of the input goes where, in a result of what size. */
struct placement {
    int32_t width, height;
    fv_rect from, to;
};

/* `length` * `numerator` / `denominator`, to the nearest pixel and at least one. */
static int32_t scaled(int64_t length, int32_t numerator, int32_t denominator)
{
    return fv_max((int32_t)((length * numerator + denominator / 2) / denominator), 1);
}

/* The largest rectangle of `shape`'s proportions within `frame`. */
static fv_rect inscribe(fv_rect shape, fv_rect frame, fv_align align)
{
    fv_rect inside = frame;
    if ((int64_t)shape.width * frame.height > (int64_t)frame.width * shape.height)
        inside.height = scaled(frame.width, shape.height, shape.width);
    else
        inside.width = scaled(frame.height, shape.width, shape.height);
    if (align == FV_ALIGN_CENTER) {
        inside.x = (frame.width - inside.width) / 2;
        inside.y = (frame.height - inside.height) / 2;
    }
    return inside;
}

static struct placement place(const fv_image *image, const fv_resize_options *options)
{
    const fv_rect input = fv_image_bounds(image);
    int32_t width = options->width, height = options->height;
    if (options->fit == FV_FIT_SHORT_SIDE) {
        const int32_t side = fv_max(width, height);
        width = input.width <= input.height ? side : 0;
        height = input.width <= input.height ? 0 : side;
    }
    const fv_rect output = {0, 0, width ? width : scaled(height, input.width, input.height),
                            height ? height : scaled(width, input.height, input.width)};
    struct placement placement = {output.width, output.height, input, output};
    if (!width || !height)
        return placement;

    if (options->fit == FV_FIT_COVER)
        placement.from = inscribe(output, input, options->align);
    if (options->fit == FV_FIT_LETTERBOX)
        placement.to = inscribe(input, output, options->align);
    if (fv_format_is_yuv(fv_image_describe(image)->format)) {
        /* So that the picture starts with a chroma sample of its own. */
        placement.to.x &= ~1;
        placement.to.y &= ~1;
    }
    return placement;
}

static void pad_around(fv_queue *queue, const fv_plane *plane, fv_rect inside, uint8_t level)
{
    const int32_t right = inside.x + inside.width, bottom = inside.y + inside.height;
    const fv_rect margins[] = {
        {0, 0, plane->width, inside.y},
        {0, inside.y, inside.x, inside.height},
        {right, inside.y, plane->width - right, inside.height},
        {0, bottom, plane->width, plane->height - bottom},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(margins); i++) {
        if (margins[i].width == 0 || margins[i].height == 0)
            continue;
        const struct fv_fill_job job = {fv_plane_part(plane, margins[i]), level};
        FV_RUN(queue, fill, &job, job.target.height, fv_plane_bytes(&job.target) / 32);
    }
}

static void scale_plane(fv_queue *queue, fv_plane source, fv_plane target, struct fv_axis across,
                        struct fv_axis down, fv_resize_method method)
{
    if (method == FV_RESIZE_AREA && fv_axis_halves(across) && fv_axis_halves(down))
        method = FV_RESIZE_BILINEAR; /* the same mean of four, and faster */

    if (method == FV_RESIZE_BILINEAR || method == FV_RESIZE_NEAREST) {
        const struct fv_resize_job job = {source, target, across, down,
                                          method == FV_RESIZE_NEAREST};
        FV_RUN(queue, resize, &job, target.height, fv_plane_bytes(&target) / 4);
    } else {
        static const enum fv_window windows[] = {
            [FV_RESIZE_AREA] = FV_WINDOW_BOX,
            [FV_RESIZE_ANTIALIAS] = FV_WINDOW_TRIANGLE,
            [FV_RESIZE_BICUBIC] = FV_WINDOW_CUBIC,
            [FV_RESIZE_BICUBIC_ANTIALIAS] = FV_WINDOW_WIDE_CUBIC,
        };
        const struct fv_resample_job job = {source, target, across, down, windows[method]};
        FV_RUN(queue, resample, &job, target.height,
               fv_plane_bytes(&source) / 8 + fv_plane_bytes(&target) / 3);
    }
}

static fv_status scale(const fv_image *image, const struct placement *placement,
                       const fv_resize_options *options, fv_image **result)
{
    const fv_rect from = placement->from, to = placement->to;
    const fv_pixels source = fv_image_planes(image);
    fv_pixels target;
    FV_TRY(fv_image_new_sized(image, placement->width, placement->height, result, &target));
    for (int32_t i = 0; i < target.plane_count; i++) {
        const fv_rect inside = fv_rect_in_plane(to, i);
        pad_around(fv_image_queue(image), &target.planes[i], inside,
                   fv_level_of_gray(fv_image_describe(image), i, options->pad));
        scale_plane(fv_image_queue(image),
                    fv_plane_part(&source.planes[i], fv_rect_in_plane(from, i)),
                    fv_plane_part(&target.planes[i], inside),
                    (struct fv_axis){from.width, to.width, i ? from.x % 2 : 0},
                    (struct fv_axis){from.height, to.height, i ? from.y % 2 : 0}, options->method);
    }
    return FV_OK;
}

static fv_status check_options(const fv_resize_options *options)
{
    const int32_t width = options->width, height = options->height;
    if (fv_min(width, height) < 0 || fv_max(width, height) < 1 ||
        fv_max(width, height) > FV_MAX_IMAGE_SIDE)
        return fv_fail(FV_INVALID, "cannot resize to %dx%d: give a width or a height from 1 to %d",
                       width, height, FV_MAX_IMAGE_SIDE);
    if ((unsigned)options->fit > FV_FIT_SHORT_SIDE)
        return fv_fail(FV_INVALID, "%d is not a fit", (int)options->fit);
    if ((unsigned)options->method > FV_RESIZE_BICUBIC_ANTIALIAS)
        return fv_fail(FV_INVALID, "%d is not a method of resizing", (int)options->method);
    if ((unsigned)options->align > FV_ALIGN_TOP_LEFT)
        return fv_fail(FV_INVALID, "%d is not an alignment", (int)options->align);
    if (options->fit == FV_FIT_SHORT_SIDE && width && height && width != height)
        return fv_fail(FV_INVALID, "the short side cannot be both %d and %d", width, height);
    return FV_OK;
}

fv_status fv_image_resize(const fv_image *image, const fv_resize_options *options,
                          fv_image **result, fv_transform *to_input)
{
    *result = NULL;
    fv_resize_options known;
    FV_TRY(fv_copy_sized(&known, sizeof known, options));
    FV_TRY(check_options(&known));

    const struct placement placement = place(image, &known);
    const fv_rect from = placement.from, to = placement.to;
    if (to_input)
        *to_input = fv_transform_between(to, from);
    const bool padded = to.width != placement.width || to.height != placement.height;
    if (!padded && to.width == from.width && to.height == from.height)
        return fv_image_crop(image, from, result, NULL);
    return scale(image, &placement, &known, result);
}
