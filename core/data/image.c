#include "data/image.h"

#include "data/pool.h"

#include <string.h>

struct fv_image {
    fv_image_info info;
    fv_pixels pixels;
    fv_queue *queue;
    fv_buffer own; /* its memory, unless that is a parent's or an owner's */
    fv_image *parent;
    fv_release_fn release;
    void *owner;

    fv_status (*make)(void *owner, fv_image **made); /* NULL unless it is deferred */
    GMutex making;
    bool made;

    GMutex moving;
    fv_image *twin; /* a copy on the host if it is on a GPU, and the other way round */
};

fv_status fv_image_check(const fv_image_info *info)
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
    FV_TRY(fv_buffer_take(image->queue, size, &image->own));
    uint8_t *memory = image->own.data;
    for (int32_t i = 0; i < count; i++) {
        planes[i].data = memory;
        memory += planes[i].stride * planes[i].height;
    }
    return FV_OK;
}

static fv_image *blank_image(fv_queue *queue, const fv_image_info *info)
{
    fv_image *image = g_atomic_rc_box_new0(fv_image);
    image->queue = fv_queue_ref(queue);
    image->info = *info;
    return image;
}

fv_status fv_image_new_on(fv_queue *queue, const fv_image_info *info, fv_image **image,
                          fv_pixels *pixels)
{
    *image = NULL;
    FV_TRY(fv_image_check(info));
    g_autoptr(fv_image) made = blank_image(queue, info);
    made->pixels = lay_out(info);
    FV_TRY(allocate(made, made->pixels.plane_count));
    *pixels = made->pixels;
    *image = g_steal_pointer(&made);
    return FV_OK;
}

fv_status fv_image_new(const fv_image_info *info, fv_image **image, fv_pixels *pixels)
{
    return fv_image_new_on(NULL, info, image, pixels);
}

fv_status fv_image_new_deferred(const fv_image_info *info,
                                fv_status (*make)(void *owner, fv_image **made),
                                fv_release_fn release, void *owner, fv_image **image)
{
    fv_pixels unused;
    const fv_status status = fv_image_new(info, image, &unused);
    if (status != FV_OK) {
        release(owner);
        return status;
    }
    (*image)->make = make;
    (*image)->release = release;
    (*image)->owner = owner;
    return FV_OK;
}

/* Asking for planes can't fail, so the image has had its memory from the start, untouched. */
static void make_deferred(fv_image *image)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&image->making);
    if (image->made)
        return;
    image->made = true;
    g_autoptr(fv_image) made = NULL;
    const fv_plane *planes = image->pixels.planes;
    const int32_t count = image->pixels.plane_count;
    if (image->make(image->owner, &made) == FV_OK &&
        fv_copy_planes(NULL, made->pixels.planes, NULL, planes, count) == FV_OK)
        return;
    fv_log(FV_LOG_WARNING, "an image is left blank: %s", fv_error_message());
    for (int32_t i = 0; i < count; i++)
        memset(planes[i].data, 0, planes[i].stride * planes[i].height);
}

fv_status fv_image_wrap_on(fv_queue *queue, const fv_image_info *info, uint8_t *const data[],
                           const ptrdiff_t strides[], fv_release_fn release, void *owner,
                           fv_image **image)
{
    *image = NULL;
    g_autoptr(fv_image) made = blank_image(queue, info);
    made->release = release;
    made->owner = owner;
    FV_TRY(fv_image_check(info));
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

fv_status fv_image_wrap(const fv_image_info *info, uint8_t *const data[], const ptrdiff_t strides[],
                        fv_release_fn release, void *owner, fv_image **image)
{
    return fv_image_wrap_on(NULL, info, data, strides, release, owner, image);
}

fv_status fv_image_view(const fv_image *parent, const fv_image_info *info, const fv_pixels *pixels,
                        fv_image **view)
{
    const fv_plane *planes = pixels->planes;
    uint8_t *const data[] = {planes[0].data, planes[1].data, planes[2].data};
    const ptrdiff_t strides[] = {planes[0].stride, planes[1].stride, planes[2].stride};
    FV_TRY(fv_image_wrap_on(parent->queue, info, data, strides, NULL, NULL, view));
    (*view)->parent = fv_image_ref(parent);
    return FV_OK;
}

fv_status fv_image_new_luma(const fv_image *parent, fv_image **image, fv_plane *luma)
{
    g_autoptr(fv_image) made = NULL;
    *image = NULL;
    const fv_pixels pixels = fv_image_planes(parent);
    FV_TRY(fv_image_view(parent, &parent->info, &pixels, &made));
    FV_TRY(allocate(made, 1));
    *luma = made->pixels.planes[0];
    *image = g_steal_pointer(&made);
    return FV_OK;
}

fv_status fv_image_copy_on(fv_queue *queue, const fv_image *image, fv_image **copy,
                           fv_pixels *pixels)
{
    *copy = NULL;
    fv_queue *source = image->queue;
    fv_pixels from = fv_image_planes(image);
    if (source && queue && fv_queue_device(source) != fv_queue_device(queue)) {
        FV_TRY(fv_image_pixels(image, &from));
        source = NULL;
    }
    g_autoptr(fv_image) made = NULL;
    FV_TRY(fv_image_new_on(queue, &image->info, &made, pixels));
    FV_TRY(fv_copy_planes(source, from.planes, queue, pixels->planes, from.plane_count));
    *copy = g_steal_pointer(&made);
    return FV_OK;
}

fv_status fv_image_copy(const fv_image *image, fv_image **copy, fv_pixels *pixels)
{
    return fv_image_copy_on(NULL, image, copy, pixels);
}

fv_status fv_image_move(const fv_image *image, fv_queue *queue, fv_image **moved)
{
    fv_pixels unused;
    *moved = image->queue == queue ? fv_image_ref(image) : NULL;
    if (*moved)
        return FV_OK;
    if (image->queue && queue)
        return fv_image_copy_on(queue, image, moved, &unused);

    fv_image *original = (fv_image *)image; /* its twin is no part of what it shows */
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&original->moving);
    if (!original->twin)
        FV_TRY(fv_image_copy_on(queue, image, &original->twin, &unused));
    if (original->twin->queue != queue)
        return fv_image_copy_on(queue, image, moved, &unused);
    *moved = fv_image_ref(original->twin);
    return FV_OK;
}

fv_image *fv_image_ref(const fv_image *image)
{
    return image ? g_atomic_rc_box_acquire((fv_image *)image) : NULL;
}

static void clear_image(void *data)
{
    fv_image *image = data;
    fv_buffer_clear(&image->own);
    fv_image_unref(image->parent);
    fv_image_unref(image->twin);
    if (image->release && fv_queue_finish(image->queue) != FV_OK)
        fv_log(FV_LOG_DEBUG, "%s", fv_error_message());
    if (image->release)
        image->release(image->owner);
    fv_queue_unref(image->queue);
    g_mutex_clear(&image->making);
    g_mutex_clear(&image->moving);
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

fv_queue *fv_image_queue(const fv_image *image)
{
    return image->queue;
}

fv_pixels fv_image_planes(const fv_image *image)
{
    if (image->make)
        make_deferred((fv_image *)image);
    return image->pixels;
}

fv_status fv_image_pixels(const fv_image *image, fv_pixels *pixels)
{
    g_autoptr(fv_image) on_host = NULL;
    FV_TRY(fv_image_move(image, NULL, &on_host));
    *pixels = fv_image_planes(on_host);
    return FV_OK;
}
