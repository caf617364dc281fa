#include <fovea/picture.h>

#include "base/base.h"
#include "codec/formats.h"
#include "data/image.h"

enum {
    DEFAULT_QUALITY = 90,
};

fv_status fv_picture_decode(const void *bytes, size_t size, fv_image **image)
{
    *image = NULL;
    g_autoptr(fv_picture) picture = NULL;
    FV_TRY(fv_picture_open(bytes, size, &picture));
    return fv_picture_read(picture, 0, 0, image);
}

static fv_status decode_in_full(void *file, fv_image **image)
{
    return fv_picture_decode(g_bytes_get_data(file, NULL), g_bytes_get_size(file), image);
}

fv_status fv_picture_decode_reduced(const void *bytes, size_t size, int32_t side, fv_image **image,
                                    fv_image **reduced, fv_transform *to_image)
{
    *image = *reduced = NULL;
    *to_image = fv_transform_identity();
    if (g_strcmp0(fv_picture_format(bytes, size), "JPEG") != 0)
        return fv_picture_decode(bytes, size, image);
    struct fv_jpeg_reduction reduction = {.side = side, .divisor = 1};
    g_autoptr(fv_image) decoded = NULL;
    FV_TRY(fv_jpeg_decode(bytes, size, &reduction, &decoded));
    if (reduction.divisor == 1) {
        *image = g_steal_pointer(&decoded);
        return FV_OK;
    }
    const fv_orientation turn = fv_jpeg_orientation(bytes, size);
    const fv_image_info *small = fv_image_describe(decoded);
    fv_image_info full = *small;
    full.width = turn & FV_TRANSPOSE ? reduction.full_height : reduction.full_width;
    full.height = turn & FV_TRANSPOSE ? reduction.full_width : reduction.full_height;
    FV_TRY(fv_image_new_deferred(&full, decode_in_full, (fv_release_fn)g_bytes_unref,
                                 g_bytes_new(bytes, size), image));

    /* The last stored pixels may overhang the picture, and a flip brings them to the front. */
    fv_rect covered = {0, 0, small->width * reduction.divisor, small->height * reduction.divisor};
    covered.x = turn & FV_FLIP_X ? full.width - covered.width : 0;
    covered.y = turn & FV_FLIP_Y ? full.height - covered.height : 0;
    *to_image = fv_transform_between((fv_rect){0, 0, small->width, small->height}, covered);
    *reduced = g_steal_pointer(&decoded);
    return FV_OK;
}

fv_status fv_picture_encode(const fv_image *image, const fv_picture_options *options, void **bytes,
                            size_t *size)
{
    *bytes = NULL;
    *size = 0;
    fv_picture_options asked;
    FV_TRY(fv_copy_sized(&asked, sizeof asked, options));
    if (asked.type != FV_JPEG && asked.type != FV_PNG)
        return fv_fail(FV_INVALID, "%d is not a type of picture", (int)asked.type);
    if (asked.quality < 0 || asked.quality > 100)
        return fv_fail(FV_INVALID, "a quality of %d is not from 1 to 100", asked.quality);

    g_autoptr(fv_image) packed = NULL;
    const bool grey = fv_image_describe(image)->format == FV_GRAY8;
    FV_TRY(fv_image_convert(image, grey ? FV_GRAY8 : FV_RGB, &packed));
    if (asked.type == FV_PNG)
        return fv_png_encode(packed, bytes, size);
    return fv_jpeg_encode(packed, asked.quality ? asked.quality : DEFAULT_QUALITY, bytes, size);
}
