#include <fovea/picture.h>

#include "base/base.h"
#include "codec/formats.h"
#include "data/image.h"

#include <string.h>

enum {
    DEFAULT_QUALITY = 90,
};

struct format {
    const char *name;
    size_t offset;
    const char *signature;
    enum AVCodecID codec;
    fv_orientation (*orientation)(const uint8_t *bytes, size_t size);
};

static const struct format formats[] = {
    {"JPEG", 0, "\xff\xd8\xff", AV_CODEC_ID_MJPEG, fv_jpeg_orientation},
    {"PNG", 0, "\x89PNG", AV_CODEC_ID_PNG, fv_png_orientation},
    {"WebP", 8, "WEBP", AV_CODEC_ID_WEBP, fv_webp_orientation},
    {"TIFF", 0, "II*", AV_CODEC_ID_TIFF, fv_tiff_orientation},
    {"TIFF", 0, "MM", AV_CODEC_ID_TIFF, fv_tiff_orientation},
    {"GIF", 0, "GIF8", AV_CODEC_ID_GIF, NULL},
    {"BMP", 0, "BM", AV_CODEC_ID_BMP, NULL},
    {"PNM", 0, "P1", AV_CODEC_ID_PBM, NULL},
    {"PNM", 0, "P2", AV_CODEC_ID_PGM, NULL},
    {"PNM", 0, "P3", AV_CODEC_ID_PPM, NULL},
    {"PNM", 0, "P4", AV_CODEC_ID_PBM, NULL},
    {"PNM", 0, "P5", AV_CODEC_ID_PGM, NULL},
    {"PNM", 0, "P6", AV_CODEC_ID_PPM, NULL},
};

static const struct format *find_format(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const struct format *format = &formats[i];
        const size_t length = strlen(format->signature);
        if (size >= format->offset + length &&
            memcmp(bytes + format->offset, format->signature, length) == 0)
            return format;
    }
    return NULL;
}

/* FFmpeg makes up the rest of a GIF that is cut. Some have a few bytes after their end. */
static bool gif_ends(const uint8_t *bytes, size_t size)
{
    const size_t tail = MIN(size, 64);
    return memmem(bytes + size - tail, tail, "\0;", 2);
}

static fv_status decode(const void *bytes, size_t size, struct fv_jpeg_reduction *reduction,
                        fv_image **image)
{
    *image = NULL;
    if (size == 0)
        return fv_fail(FV_BAD_DATA, "the picture is empty");
    const char *kind = fv_unreadable_kind(bytes, size);
    if (kind)
        return fv_fail(FV_BAD_DATA, "this is %s, which Fovea can't read; save it as JPEG or PNG",
                       kind);
    const struct format *format = find_format(bytes, size);
    if (!format)
        return fv_fail(FV_BAD_DATA, "this is not a JPEG, PNG, WebP, GIF, BMP, TIFF or PNM picture");
    if (format->codec == AV_CODEC_ID_GIF && !gif_ends(bytes, size))
        return fv_fail(FV_BAD_DATA, "the GIF picture is truncated");

    g_autoptr(fv_image) stored = NULL;
    if (format->codec == AV_CODEC_ID_MJPEG)
        FV_TRY(fv_jpeg_decode(bytes, size, reduction, &stored));
    else
        FV_TRY(fv_codec_decode(format->codec, format->name, bytes, size, &stored));
    const fv_orientation turn = format->orientation ? format->orientation(bytes, size) : FV_UPRIGHT;
    return fv_image_orient(stored, turn, image, NULL);
}

fv_status fv_picture_decode(const void *bytes, size_t size, fv_image **image)
{
    return decode(bytes, size, &(struct fv_jpeg_reduction){0}, image);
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
    struct fv_jpeg_reduction reduction = {.side = side, .divisor = 1};
    g_autoptr(fv_image) decoded = NULL;
    FV_TRY(decode(bytes, size, &reduction, &decoded));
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
