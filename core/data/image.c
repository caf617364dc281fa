#include "data/image.h"

#include "data/pool.h"

#include <string.h>

struct fv_image {
    fv_image_info info;
    fv_pixels pixels;
    void *pooled; /* memory of its own, if any */
    fv_release_fn release;
    void *owner;
};

static fv_status check_info(const fv_image_info *info)
{
    if (info->format < FV_GRAY8 || info->format > FV_NV12)
        return fv_fail(FV_INVALID, "%d is not a pixel format", (int)info->format);
    if ((unsigned)info->matrix > FV_BT709 || (unsigned)info->range > FV_RANGE_FULL)
        return fv_fail(FV_INVALID, "an image's colour matrix or range is unknown");
    if (info->width < 1 || info->height < 1)
        return fv_fail(FV_BAD_DATA, "an image of %dx%d is empty", info->width, info->height);
    if (MAX(info->width, info->height) > FV_MAX_IMAGE_SIDE ||
        (int64_t)info->width * info->height > FV_MAX_IMAGE_PIXELS)
        return fv_fail(FV_BAD_DATA,
                       "an image of %dx%d is past the limit of %d pixels a side and %d in all",
                       info->width, info->height, FV_MAX_IMAGE_SIDE, FV_MAX_IMAGE_PIXELS);
    return FV_OK;
}

/* The planes' sizes, with no memory yet. */
static fv_pixels lay_out(const fv_image_info *info)
{
    const bool packed = info->format == FV_RGB || info->format == FV_BGR;
    const fv_plane full = {
        .width = info->width, .height = info->height, .channels = packed ? 3 : 1};
    const fv_plane chroma = {.width = (info->width + 1) / 2,
                             .height = (info->height + 1) / 2,
                             .channels = info->format == FV_NV12 ? 2 : 1};
    if (info->format == FV_I420)
        return (fv_pixels){3, {full, chroma, chroma}};
    if (info->format == FV_NV12)
        return (fv_pixels){2, {full, chroma}};
    return (fv_pixels){1, {full}};
}

static size_t row_bytes(const fv_plane *plane)
{
    return (size_t)plane->width * plane->channels;
}

/* Gives the first `count` planes memory from one pooled buffer. */
static fv_status allocate(fv_image *image, int32_t count)
{
    fv_plane *planes = image->pixels.planes;
    size_t size = 0;
    for (int32_t i = 0; i < count; i++) {
        planes[i].stride = (row_bytes(&planes[i]) + FV_POOL_ALIGNMENT - 1) & -FV_POOL_ALIGNMENT;
        size += planes[i].stride * planes[i].height;
    }
    uint8_t *memory = image->pooled = fv_pool_take(size);
    if (!memory)
        return fv_fail(FV_FAILED, "out of memory for an image of %dx%d", image->info.width,
                       image->info.height);
    for (int32_t i = 0; i < count; i++) {
        planes[i].data = memory;
        memory += planes[i].stride * planes[i].height;
    }
    return FV_OK;
}

fv_status fv_image_new(const fv_image_info *info, fv_image **image, fv_pixels *pixels)
{
    *image = NULL;
    FV_TRY(check_info(info));
    g_autoptr(fv_image) made = g_atomic_rc_box_new0(fv_image);
    made->info = *info;
    made->pixels = lay_out(info);
    FV_TRY(allocate(made, made->pixels.plane_count));
    *pixels = made->pixels;
    *image = g_steal_pointer(&made);
    return FV_OK;
}

fv_status fv_image_wrap(const fv_image_info *info, uint8_t *const data[], const ptrdiff_t strides[],
                        fv_release_fn release, void *owner, fv_image **image)
{
    *image = NULL;
    g_autoptr(fv_image) made = g_atomic_rc_box_new0(fv_image);
    made->release = release;
    made->owner = owner;
    FV_TRY(check_info(info));
    made->info = *info;
    made->pixels = lay_out(info);
    for (int32_t i = 0; i < made->pixels.plane_count; i++) {
        fv_plane *plane = &made->pixels.planes[i];
        if (!data[i] || strides[i] < (ptrdiff_t)row_bytes(plane))
            return fv_fail(FV_INVALID, "plane %d needs data, and a stride of at least %zu bytes", i,
                           row_bytes(plane));
        plane->data = data[i];
        plane->stride = strides[i];
    }
    *image = g_steal_pointer(&made);
    return FV_OK;
}

static void release_parent(void *parent)
{
    fv_image_unref(parent);
}

fv_status fv_image_view(const fv_image *parent, const fv_image_info *info, const fv_pixels *pixels,
                        fv_image **view)
{
    const fv_plane *planes = pixels->planes;
    uint8_t *const data[] = {planes[0].data, planes[1].data, planes[2].data};
    const ptrdiff_t strides[] = {planes[0].stride, planes[1].stride, planes[2].stride};
    return fv_image_wrap(info, data, strides, release_parent, fv_image_ref(parent), view);
}

fv_status fv_image_new_luma(const fv_image *parent, fv_image **image, fv_plane *luma)
{
    g_autoptr(fv_image) made = NULL;
    *image = NULL;
    FV_TRY(fv_image_view(parent, &parent->info, &parent->pixels, &made));
    FV_TRY(allocate(made, 1));
    *luma = made->pixels.planes[0];
    *image = g_steal_pointer(&made);
    return FV_OK;
}

fv_status fv_image_copy(const fv_image *image, fv_image **copy, fv_pixels *pixels)
{
    FV_TRY(fv_image_new(&image->info, copy, pixels));
    for (int32_t i = 0; i < pixels->plane_count; i++) {
        const fv_plane *from = &image->pixels.planes[i];
        const fv_plane *to = &pixels->planes[i];
        for (int32_t y = 0; y < to->height; y++)
            memcpy(to->data + y * to->stride, from->data + y * from->stride, row_bytes(to));
    }
    return FV_OK;
}

fv_image *fv_image_ref(const fv_image *image)
{
    return image ? g_atomic_rc_box_acquire((fv_image *)image) : NULL;
}

static void clear_image(void *data)
{
    fv_image *image = data;
    fv_pool_give_back(image->pooled);
    if (image->release)
        image->release(image->owner);
}

void fv_image_unref(fv_image *image)
{
    if (image)
        g_atomic_rc_box_release_full(image, clear_image);
}

const fv_image_info *fv_image_describe(const fv_image *image)
{
    return &image->info;
}

fv_status fv_image_pixels(const fv_image *image, fv_pixels *pixels)
{
    *pixels = image->pixels;
    return FV_OK;
}
