#include "kernels/batch.h"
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

/* All but the table of elements, and where the tensor is. */
static fv_status plan(const fv_image *image, fv_tensor_options *options,
                      struct fv_to_tensor_job *job)
{
    FV_TRY(complete(options, image));
    const fv_pixels pixels = fv_image_planes(image);
    job->source = fv_surface_of(image, &pixels);
    job->crop = options->crop;
    job->target = options->target;
    job->color = options->color;
    memcpy(job->pad, options->pad, sizeof job->pad);
    job->width = options->width;
    job->height = options->height;
    job->layout = options->layout;
    job->element_size = (int32_t)fv_dtype_size(options->dtype);
    return FV_OK;
}

/* The tensor's bytes, whatever its layout. */
static fv_plane as_plane(const struct fv_to_tensor_job *job, void *memory)
{
    const int32_t pixel = fv_tensor_channels(job) * job->element_size;
    return (fv_plane){memory, (ptrdiff_t)job->width * pixel, job->width, job->height, pixel};
}

fv_status fv_image_to_tensor(const fv_image *image, const fv_tensor_options *options, void *data)
{
    fv_tensor_options known;
    FV_TRY(fv_copy_sized(&known, sizeof known, options));
    struct fv_to_tensor_job job = {.tensor = data};
    FV_TRY(plan(image, &known, &job));
    if (!data || (uintptr_t)data % job.element_size)
        return fv_fail(FV_INVALID, "a tensor needs memory that is aligned to its elements");
    fill_elements(&job, &known);

    fv_queue *queue = fv_image_queue(image);
    const fv_plane on_host = as_plane(&job, data);
    g_auto(fv_buffer) on_gpu = {0};
    if (queue) {
        FV_TRY(fv_buffer_take(queue, fv_plane_bytes(&on_host), &on_gpu));
        job.tensor = on_gpu.data;
    }
    FV_RUN(queue, to_tensor, &job, job.height, (int64_t)job.target.width * job.target.height * 3);
    const fv_plane made = as_plane(&job, job.tensor);
    return queue ? fv_copy_planes(queue, &made, NULL, &on_host, 1) : FV_OK;
}

fv_status fv_batch_to_tensor(const struct fv_batch_item *items, size_t count, fv_buffer tensors)
{
    g_autofree struct fv_to_tensor_job *jobs = g_new0(struct fv_to_tensor_job, count);
    for (size_t i = 0; i < count; i++) {
        fv_tensor_options options = *items[i].options;
        if (i > 0)
            jobs[i] = jobs[0]; /* for its elements */
        FV_TRY(plan(items[i].image, &options, &jobs[i]));
        const fv_plane one = as_plane(&jobs[i], NULL);
        jobs[i].tensor = tensors.data + i * fv_plane_bytes(&one);
        if (!tensors.queue) {
            FV_TRY(fv_image_to_tensor(items[i].image, &options, jobs[i].tensor));
            continue;
        }
        if (i == 0)
            fill_elements(&jobs[0], &options);
        fv_queue_follow(tensors.queue, fv_image_queue(items[i].image));
    }
    if (tensors.queue)
        fv_queue_launch_to_tensors(tensors.queue, jobs, (int32_t)count);
    return fv_queue_check(tensors.queue);
}
