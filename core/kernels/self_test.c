#include "kernels/self_test.h"

#include "data/image.h"

#include <fovea/filter.h>
#include <fovea/geometry.h>

#include <string.h>

/* Several tiles each way, and a ragged last one. */
enum {
    WIDTH = 302,
    HEIGHT = 74,
    SIDE = 48,
};

static fv_status convert(const fv_image *image, fv_image **result)
{
    return fv_image_convert(image, fv_image_describe(image)->format == FV_BGR ? FV_I420 : FV_RGB,
                            result);
}

static fv_status resize(const fv_image *image, fv_image **result)
{
    return fv_image_resize(
        image, FV_OPTIONS(fv_resize_options, .width = 190, .height = 60, .fit = FV_FIT_LETTERBOX),
        result, NULL);
}

static fv_status shrink(const fv_image *image, fv_image **result)
{
    return fv_image_resize(
        image, FV_OPTIONS(fv_resize_options, .width = 70, .method = FV_RESIZE_AREA), result, NULL);
}

static fv_status rotate(const fv_image *image, fv_image **result)
{
    return fv_image_orient(image, FV_ROTATE_90, result, NULL);
}

static fv_status warp(const fv_image *image, fv_image **result)
{
    return fv_image_warp(
        image, FV_OPTIONS(fv_warp_options, .corners = {{9, -4}, {90, 11}, {80, 60}, {2, 50}}),
        result, NULL);
}

static fv_status clahe(const fv_image *image, fv_image **result)
{
    return fv_image_clahe(image, FV_OPTIONS(fv_clahe_options, .columns = 3, .rows = 2), result);
}

static fv_status mean_filter(const fv_image *image, fv_image **result)
{
    return fv_image_mean_filter(image, 5, result);
}

static fv_status gaussian(const fv_image *image, fv_image **result)
{
    return fv_image_gaussian(image, FV_OPTIONS(fv_gaussian_options, .size = 5), result);
}

static fv_status median(const fv_image *image, fv_image **result)
{
    return fv_image_median(image, 3, result);
}

/* The tensor's bytes, as an image. */
static fv_status to_tensor(const fv_image *image, fv_image **result)
{
    const fv_image_info info = {.format = FV_GRAY8, .width = SIDE * SIDE, .height = 3 * 4};
    uint8_t *data = g_malloc((size_t)info.width * info.height);
    FV_TRY(fv_image_wrap(&info, &data, (ptrdiff_t[]){info.width}, g_free, data, result));
    return fv_image_to_tensor(image,
                              FV_OPTIONS(fv_tensor_options, .width = SIDE, .height = SIDE,
                                         .target = {0, 5, SIDE, 31}, .mean = {1, 2, 3},
                                         .std = {57, 58, 59}),
                              data);
}

static const struct operation {
    const char *name;
    fv_status (*run)(const fv_image *image, fv_image **result);
} operations[] = {
    {"convert", convert},     {"resize", resize},
    {"area", shrink},         {"rotate", rotate},
    {"warp", warp},           {"equalize", fv_image_equalize},
    {"clahe", clahe},         {"mean_filter", mean_filter},
    {"gaussian", gaussian},   {"median", median},
    {"to_tensor", to_tensor},
};

static fv_status make_noise(fv_format format, fv_image **image)
{
    fv_pixels pixels;
    FV_TRY(fv_image_new(&(fv_image_info){.format = format, .width = WIDTH, .height = HEIGHT}, image,
                        &pixels));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (const fv_plane *plane = pixels.planes; plane < pixels.planes + pixels.plane_count;
         plane++) {
        for (int32_t y = 0; y < plane->height; y++) {
            for (int32_t x = 0; x < plane->width * plane->channels; x++)
                plane->data[y * plane->stride + x] = (uint8_t)(g_rand_int(random) % 160 + y);
        }
    }
    return FV_OK;
}

static fv_status compare(const struct operation *operation, const fv_image *on_host,
                         const fv_image *on_gpu, int64_t *microseconds)
{
    g_autoptr(fv_image) expected = NULL;
    g_autoptr(fv_image) given = NULL;
    fv_pixels ours, theirs;
    FV_TRY(operation->run(on_host, &expected));
    FV_TRY(fv_image_pixels(expected, &ours));
    const int64_t start = g_get_monotonic_time();
    FV_TRY(operation->run(on_gpu, &given));
    FV_TRY(fv_image_pixels(given, &theirs));
    *microseconds += g_get_monotonic_time() - start;
    for (int32_t i = 0; i < ours.plane_count; i++) {
        const fv_plane *a = &ours.planes[i], *b = &theirs.planes[i];
        for (int32_t y = 0; y < a->height; y++) {
            if (memcmp(a->data + y * a->stride, b->data + y * b->stride,
                       (size_t)a->width * a->channels) != 0)
                return fv_fail(FV_BAD_DATA, "its '%s' gives other pixels than the CPU's",
                               operation->name);
        }
    }
    return FV_OK;
}

fv_status fv_kernels_self_test(fv_queue *queue, GString *timings)
{
    static const fv_format formats[] = {FV_NV12, FV_BGR};
    int64_t microseconds[G_N_ELEMENTS(operations)] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autoptr(fv_image) on_host = NULL;
        g_autoptr(fv_image) on_gpu = NULL;
        FV_TRY(make_noise(formats[i], &on_host));
        FV_TRY(fv_image_move(on_host, queue, &on_gpu));
        for (size_t j = 0; j < G_N_ELEMENTS(operations); j++)
            FV_TRY(compare(&operations[j], on_host, on_gpu, &microseconds[j]));
    }
    for (size_t j = 0; timings && j < G_N_ELEMENTS(operations); j++)
        g_string_append_printf(timings, "%s%s %.1f", j ? ", " : "", operations[j].name,
                               (double)microseconds[j] / 1e3);
    return FV_OK;
}
