#include "data/tensor.h"

#include <glib.h>
#include <math.h>

#define MAX_TENSOR_BYTES ((size_t)1 << 32)

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [FV_FLOAT32] = {"float32", 4}, [FV_FLOAT16] = {"float16", 2}, [FV_UINT8] = {"uint8", 1},
    [FV_INT8] = {"int8", 1},       [FV_INT32] = {"int32", 4},     [FV_INT64] = {"int64", 8},
};

struct shared_inference {
    fv_inference inference;
    fv_release_fn release;
    void *owner;
    const void *unplaced_image;
    fv_box region;
    bool placed;
    fv_polygon footprint;
    fv_tensor tensors[];
};

size_t fv_dtype_size(fv_dtype dtype)
{
    return (size_t)dtype < G_N_ELEMENTS(dtypes) ? dtypes[dtype].size : 0;
}

size_t fv_tensor_bytes(const fv_tensor *tensor)
{
    size_t bytes = fv_dtype_size(tensor->dtype);
    for (int32_t i = 0; i < tensor->rank; i++)
        bytes *= tensor->shape[i];
    return bytes;
}

static float from_half(uint16_t half)
{
    const int exponent = half >> 10 & 31, fraction = half & 1023;
    const float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                       : exponent     ? (float)((uint64_t)(1024 + fraction) << exponent) * 0x1p-25f
                                      : (float)fraction * 0x1p-24f;
    return half >> 15 ? -size : size;
}

double fv_tensor_value(const fv_tensor *tensor, size_t index)
{
    switch (tensor->dtype) {
    case FV_FLOAT32:
        return ((const float *)tensor->data)[index];
    case FV_FLOAT16:
        return from_half(((const uint16_t *)tensor->data)[index]);
    case FV_UINT8:
        return ((const uint8_t *)tensor->data)[index];
    case FV_INT8:
        return ((const int8_t *)tensor->data)[index];
    case FV_INT32:
        return ((const int32_t *)tensor->data)[index];
    case FV_INT64:
        return (double)((const int64_t *)tensor->data)[index];
    }
    return NAN;
}

float *fv_tensor_widen(fv_tensor *tensor)
{
    const size_t count = fv_tensor_bytes(tensor) / sizeof(uint16_t);
    float *values = g_new(float, count);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)fv_tensor_value(tensor, i);
    tensor->dtype = FV_FLOAT32;
    tensor->data = values;
    return values;
}

char *fv_tensor_describe(const fv_tensor *tensor)
{
    GString *text = g_string_new(fv_dtype_size(tensor->dtype) ? dtypes[tensor->dtype].name : "?");
    g_string_append(text, " [");
    for (int32_t i = 0; i < tensor->rank; i++) {
        g_string_append(text, i ? ", " : "");
        if (tensor->shape[i] < 0)
            g_string_append(text, "any");
        else
            g_string_append_printf(text, "%" G_GINT64_FORMAT, tensor->shape[i]);
    }
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

fv_inference *fv_inference_new(size_t tensor_count, fv_tensor **tensors, fv_release_fn release,
                               void *owner)
{
    struct shared_inference *shared =
        g_atomic_rc_box_alloc0(sizeof *shared + tensor_count * sizeof(fv_tensor));
    shared->inference = (fv_inference){.tensors = shared->tensors,
                                       .tensor_count = tensor_count,
                                       .to_source = fv_transform_identity()};
    shared->release = release;
    shared->owner = owner;
    *tensors = shared->tensors;
    return &shared->inference;
}

static void release_shared(void *inference)
{
    fv_inference_unref(inference);
}

fv_inference *fv_inference_share(const fv_inference *inference)
{
    fv_tensor *unused;
    fv_inference *shared =
        fv_inference_new(0, &unused, release_shared, (void *)fv_inference_ref(inference));
    *shared = *inference;
    shared->step = NULL;
    return shared;
}

void fv_inference_set_origin(fv_inference *inference, const fv_image *image, fv_box region)
{
    struct shared_inference *shared = (struct shared_inference *)inference;
    shared->unplaced_image = image;
    shared->region = region;
}

void fv_inference_inherit(fv_inference *inference, const fv_inference *origin, int32_t width,
                          int32_t height)
{
    const fv_rect theirs = {0, 0, origin->input_width, origin->input_height};
    const fv_rect ours = {0, 0, width, height};
    const fv_transform to_origin = fv_transform_between(ours, theirs);
    const fv_transform from_origin = fv_transform_between(theirs, ours);
    inference->input_width = width;
    inference->input_height = height;
    inference->to_source = fv_transform_chain(&to_origin, &origin->to_source);
    inference->content = fv_transform_box(&from_origin, origin->content);

    struct shared_inference *shared = (struct shared_inference *)inference;
    const struct shared_inference *before = (const struct shared_inference *)origin;
    shared->unplaced_image = before->unplaced_image;
    shared->region = fv_transform_box(&from_origin, before->region);
    shared->placed = before->placed;
    shared->footprint = before->footprint;
}

void fv_inference_claim(const fv_inference *inference, const char *step)
{
    if (!inference->step && step)
        ((fv_inference *)inference)->step = g_strdup(step);
}

const void *fv_inference_unplaced_image(const fv_inference *inference)
{
    return ((const struct shared_inference *)inference)->unplaced_image;
}

void fv_inference_place(const fv_inference *inference, fv_polygon visible)
{
    struct shared_inference *shared = (struct shared_inference *)inference;
    fv_polygon_clip(&visible, &inference->to_source, shared->region);
    shared->footprint = visible;
    shared->placed = true;
    shared->unplaced_image = NULL;
}

const fv_polygon *fv_inference_footprint(const fv_inference *inference)
{
    const struct shared_inference *shared = (const struct shared_inference *)inference;
    return shared->placed ? &shared->footprint : NULL;
}

fv_box fv_inference_map_box(const fv_inference *inference, fv_box box)
{
    const struct shared_inference *shared = (const struct shared_inference *)inference;
    if (!shared->placed)
        return fv_transform_box(&inference->to_source, box);
    const fv_box region = shared->region;
    box = (fv_box){MAX(box.x0, region.x0), MAX(box.y0, region.y0), MIN(box.x1, region.x1),
                   MIN(box.y1, region.y1)};
    if (!(box.x0 < box.x1 && box.y0 < box.y1))
        return (fv_box){0};
    fv_polygon seen = shared->footprint;
    fv_polygon_clip(&seen, &inference->to_source, box);
    return fv_polygon_bounds(&seen);
}

static bool is_sound(const fv_tensor *tensor)
{
    size_t bytes = fv_dtype_size(tensor->dtype);
    if (!bytes || !tensor->data || tensor->queue || tensor->rank < 0 || tensor->rank > FV_MAX_RANK)
        return false;
    for (int32_t i = 0; i < tensor->rank; i++) {
        if (tensor->shape[i] < 1 || !g_size_checked_mul(&bytes, bytes, tensor->shape[i]))
            return false;
    }
    return bytes <= MAX_TENSOR_BYTES;
}

fv_status fv_inference_from_tensors(const fv_tensor *tensors, size_t count,
                                    const fv_inference **inference)
{
    if (!tensors || count == 0)
        return fv_fail(FV_INVALID, "no tensors were given");
    for (size_t i = 0; i < count; i++) {
        if (!is_sound(&tensors[i]))
            return fv_fail(
                FV_INVALID,
                "tensor %zu needs data on the host, a known type, at most %d positive dimensions "
                "and at most 4 GiB",
                i, FV_MAX_RANK);
    }
    GPtrArray *memory = g_ptr_array_new_with_free_func(g_free);
    fv_tensor *copies;
    *inference = fv_inference_new(count, &copies, (fv_release_fn)g_ptr_array_unref, memory);
    for (size_t i = 0; i < count; i++) {
        copies[i] = tensors[i];
        copies[i].name = g_strdup(tensors[i].name);
        copies[i].data = g_memdup2(tensors[i].data, fv_tensor_bytes(&tensors[i]));
        g_ptr_array_add(memory, (void *)copies[i].name);
        g_ptr_array_add(memory, (void *)copies[i].data);
    }
    return FV_OK;
}

const fv_inference *fv_inference_ref(const fv_inference *inference)
{
    return g_atomic_rc_box_acquire((fv_inference *)inference);
}

static void clear_inference(void *data)
{
    const struct shared_inference *shared = data;
    shared->release(shared->owner);
    g_free((char *)shared->inference.step);
}

void fv_inference_unref(const fv_inference *inference)
{
    if (inference)
        g_atomic_rc_box_release_full((fv_inference *)inference, clear_inference);
}
