#include "kernels/surface.h"

#include <math.h>
#include <string.h>

static uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* IEEE half precision, rounded to the nearest and to even on a tie. */
static uint32_t half_bits(float value)
{
    const uint32_t sign = signbit(value) ? 0x8000 : 0, infinity = 0x7c00;
    const float magnitude = fabsf(value);
    if (magnitude >= 0x1p16f)
        return sign | infinity;
    const int exponent = magnitude < 0x1p-14f ? -14 : ilogbf(magnitude);
    /* The leading one, and any carry from rounding, add themselves to the exponent's field. */
    return sign | (((exponent + 14) << 10) + (uint32_t)lrintf(ldexpf(magnitude, 10 - exponent)));
}

static void fill_elements(struct fv_to_tensor_job *job, const fv_tensor_options *options)
{
    for (int32_t c = 0; c < fv_tensor_channels(job); c++) {
        job->mean[c] = options->mean[c];
        job->std[c] = options->std[c] != 0 ? options->std[c] : 1;
        for (int32_t level = 0; level < 256; level++) {
            const float value = ((float)level - job->mean[c]) / job->std[c];
            job->elements[c][level] = options->dtype == FV_FLOAT32   ? float_bits(value)
                                      : options->dtype == FV_FLOAT16 ? half_bits(value)
                                                                     : (uint32_t)level;
        }
    }
}

/* Makes a rectangle of zeros all of `whole`, and requires any other to lie inside it. */
static fv_status settle(fv_rect *rect, const char *name, fv_rect whole, const char *whole_name)
{
    if (!rect->x && !rect->y && !rect->width && !rect->height)
        *rect = whole;
    if (rect->x < 0 || rect->y < 0 || rect->width < 1 || rect->height < 1 ||
        rect->width > whole.width - rect->x || rect->height > whole.height - rect->y)
        return fv_fail(FV_INVALID, "a %s of %dx%d at (%d, %d) is not a part of %s of %dx%d", name,
                       rect->width, rect->height, rect->x, rect->y, whole_name, whole.width,
                       whole.height);
    return FV_OK;
}

static fv_status complete(fv_tensor_options *options, const fv_image *image)
{
    if (fv_min(options->width, options->height) < 1 ||
        fv_max(options->width, options->height) > FV_MAX_IMAGE_SIDE)
        return fv_fail(FV_INVALID, "cannot fill a tensor of %dx%d: a side is from 1 to %d",
                       options->width, options->height, FV_MAX_IMAGE_SIDE);
    if (!options->color)
        options->color = FV_RGB;
    if (options->color != FV_RGB && options->color != FV_BGR && options->color != FV_GRAY8)
        return fv_fail(FV_INVALID, "a tensor's colour must be RGB, BGR or grey");
    if (options->layout != FV_NCHW && options->layout != FV_NHWC)
        return fv_fail(FV_INVALID, "a tensor's layout must be NCHW or NHWC");
    if (options->dtype != FV_FLOAT32 && options->dtype != FV_FLOAT16 && options->dtype != FV_UINT8)
        return fv_fail(FV_INVALID, "an image's tensor must be float32, float16 or uint8");
    for (int32_t c = 0; c < 3; c++) {
        if (!isfinite(options->mean[c]) || !isfinite(options->std[c]))
            return fv_fail(FV_INVALID, "a tensor's mean and std must be finite");
    }
    FV_TRY(settle(&options->crop, "crop", fv_image_bounds(image), "an image"));
    return settle(&options->target, "target", (fv_rect){0, 0, options->width, options->height},
                  "a tensor");
}

fv_status fv_image_to_tensor(const fv_image *image, const fv_tensor_options *options, void *data)
{
    fv_tensor_options known;
    fv_copy_sized(&known, sizeof known, options);
    FV_TRY(complete(&known, image));
    const size_t element_size = fv_dtype_size(known.dtype);
    if (!data || (uintptr_t)data % element_size)
        return fv_fail(FV_INVALID, "a tensor needs memory that is aligned to its elements");

    fv_pixels pixels;
    FV_TRY(fv_image_pixels(image, &pixels));
    struct fv_to_tensor_job job = {
        .source = fv_surface_of(image, &pixels),
        .crop = known.crop,
        .target = known.target,
        .color = known.color,
        .pad = {known.pad[0], known.pad[1], known.pad[2]},
        .tensor = data,
        .width = known.width,
        .height = known.height,
        .layout = known.layout,
        .element_size = (int32_t)element_size,
    };
    fill_elements(&job, &known);
    FV_RUN(to_tensor, &job, job.height, (int64_t)job.target.width * job.target.height * 3);
    return FV_OK;
}
