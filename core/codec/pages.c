/* Tells a picture's format, and has the right library read its pages. */
#include <fovea/picture.h>

#include "codec/formats.h"
#include "codec/raster.h"
#include "data/image.h"

#include <string.h>

#define SIGNATURE(at, text) (at), (text), sizeof(text) - 1

enum {
    TIFF_BITS_PER_SAMPLE = 258,
    TIFF_COMPRESSION = 259,
    TIFF_PHOTOMETRIC = 262,
    TIFF_ORIENTATION = 274,
    TIFF_EXTRA_SAMPLES = 338, /* 0 for a channel of no stated meaning, such as infrared */
    TIFF_REFERENCE_BLACK = 532,
    COMPRESSION_OLD_JPEG = 6,
    COMPRESSION_JPEG = 7,
    PHOTOMETRIC_YCBCR = 6,
    WEBP_FLAGS_AT = 20,
    WEBP_IS_ANIMATED = 2,
};

enum kind {
    JPEG,
    FFMPEG, /* libvips has no BMP loader of its own, and passes a PNM that is cut */
    STILL,
    TIFF,
    ANIMATION,
    COLLECTION, /* of pictures that may differ in size */
};

struct format {
    const char *name;
    enum kind kind;
    const char *loader;
    size_t offset;
    const char *signature;
    size_t length;
};

/* By signature, so that libvips is not loaded to learn that a file is a video. */
static const struct format formats[] = {
    {"JPEG", JPEG, NULL, SIGNATURE(0, "\xff\xd8\xff")},
    {"PNG", STILL, "pngload_source", SIGNATURE(0, "\x89PNG")},
    {"WebP", ANIMATION, "webpload_source", SIGNATURE(8, "WEBP")},
    {"GIF", ANIMATION, "gifload_source", SIGNATURE(0, "GIF8")},
    {"HEIC", COLLECTION, "heifload_source", SIGNATURE(4, "ftyphei")},
    {"HEIF", COLLECTION, "heifload_source", SIGNATURE(4, "ftypmif1")},
    {"AVIF", COLLECTION, "heifload_source", SIGNATURE(4, "ftypavif")},
    {"TIFF", TIFF, "tiffload_source", SIGNATURE(0, "II*\0")},
    {"TIFF", TIFF, "tiffload_source", SIGNATURE(0, "II+\0")},
    {"TIFF", TIFF, "tiffload_source", SIGNATURE(0, "MM\0*")},
    {"TIFF", TIFF, "tiffload_source", SIGNATURE(0, "MM\0+")},
    {"JPEG 2000", STILL, "jp2kload_source", SIGNATURE(16, "ftypjp")},
    {"JPEG 2000", STILL, "jp2kload_source", SIGNATURE(0, "\xff\x4f\xff\x51")},
    {"BMP", FFMPEG, "bmp", SIGNATURE(0, "BM")},
    {"PNM", FFMPEG, "ppm", SIGNATURE(0, "P1")},
    {"PNM", FFMPEG, "ppm", SIGNATURE(0, "P2")},
    {"PNM", FFMPEG, "ppm", SIGNATURE(0, "P3")},
    {"PNM", FFMPEG, "ppm", SIGNATURE(0, "P4")},
    {"PNM", FFMPEG, "ppm", SIGNATURE(0, "P5")},
    {"PNM", FFMPEG, "ppm", SIGNATURE(0, "P6")},
};

struct fv_picture {
    const uint8_t *bytes;
    size_t size;
    const struct format *format;
    size_t page_count;
    GArray *directories; /* of a TIFF's pages */
    uint8_t *copy;       /* of a TIFF with several, to isolate each in */

    /* The pages that were decoded last. */
    struct fv_raster raster;
    void *owner;
    size_t first_held, held;
};

static const struct fv_vips *vips;

static fv_status load_vips(const struct format *format)
{
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autofree char *path = vips ? NULL : fv_module_path("codecs/vips.so");
    if (path && fv_load_symbol(path, "fv_vips_table", (void **)&vips) != FV_OK)
        return fv_fail(FV_FAILED, "%s pictures need libvips: %s", format->name, fv_error_message());
    return FV_OK;
}

static const struct format *find_format(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const struct format *format = &formats[i];
        if (size >= format->offset + format->length &&
            memcmp(bytes + format->offset, format->signature, format->length) == 0)
            return format;
    }
    return NULL;
}

const char *fv_picture_format(const void *bytes, size_t size)
{
    const struct format *format = find_format(bytes, size);
    return format ? format->name : NULL;
}

static bool has(const fv_picture *picture, size_t offset, const char *text)
{
    return picture->size >= offset + strlen(text) &&
           memcmp(picture->bytes + offset, text, strlen(text)) == 0;
}

/* A folder's pages are counted before its first result, so this spares most files the library. */
static bool is_still_webp(const fv_picture *picture)
{
    return has(picture, 8, "WEBP") && !(has(picture, 12, "VP8X") && picture->size > WEBP_FLAGS_AT &&
                                        picture->bytes[WEBP_FLAGS_AT] & WEBP_IS_ANIMATED);
}

/* libvips makes up the rest of a GIF's last frame. Some have a few bytes after their end. */
static bool is_cut_gif(const fv_picture *picture)
{
    const size_t tail = MIN(picture->size, 64);
    return has(picture, 0, "GIF8") &&
           !memmem(picture->bytes + picture->size - tail, tail, "\0;", 2);
}

static fv_status count_pages(fv_picture *picture)
{
    const struct format *format = picture->format;
    if (format->kind == TIFF) {
        picture->directories = fv_tiff_pages(picture->bytes, picture->size);
        picture->page_count = picture->directories->len;
        if (picture->page_count == 0 || has(picture, 8, "CR\2"))
            return fv_fail(FV_BAD_DATA,
                           "this is a camera's raw file, or a TIFF that is truncated or holds only "
                           "a preview; save it as JPEG or PNG");
    } else if (format->kind >= ANIMATION && !is_still_webp(picture)) {
        FV_TRY(load_vips(format));
        const int32_t count = vips->count(format->loader, picture->bytes, picture->size);
        picture->page_count = MAX(count, 1);
    }
    if (picture->page_count > FV_MAX_PAGES)
        return fv_fail(FV_BAD_DATA, "the file is past the limit of %d pages", FV_MAX_PAGES);
    return FV_OK;
}

fv_status fv_picture_open(const void *bytes, size_t size, fv_picture **picture)
{
    *picture = NULL;
    if (size == 0)
        return fv_fail(FV_BAD_DATA, "the picture is empty");
    const struct format *format = find_format(bytes, size);
    if (!format)
        return fv_fail(FV_BAD_DATA, "this is not a JPEG, PNG, WebP, HEIC, AVIF, TIFF, JPEG 2000, "
                                    "GIF, BMP or PNM picture");
    g_autoptr(fv_picture) made = g_new(fv_picture, 1);
    *made = (fv_picture){.bytes = bytes, .size = size, .format = format, .page_count = 1};
    FV_TRY(count_pages(made));
    *picture = g_steal_pointer(&made);
    return FV_OK;
}

static void release_pages(fv_picture *picture)
{
    if (picture->owner)
        vips->unref(g_steal_pointer(&picture->owner));
    picture->held = 0;
}

void fv_picture_close(fv_picture *picture)
{
    if (!picture)
        return;
    release_pages(picture);
    g_clear_pointer(&picture->directories, g_array_unref);
    g_free(picture->copy);
    g_free(picture);
}

/* Of the page that was isolated last. */
static uint32_t tiff_tag(const fv_picture *picture, uint16_t tag)
{
    return fv_tiff_tag(picture->bytes, picture->size, tag);
}

/* libvips walks all of a TIFF's directories many times for each page, so it is shown just one. */
static fv_status isolate(fv_picture *picture, size_t page)
{
    if (picture->page_count == 1 && !tiff_tag(picture, FV_TIFF_SUBFILE_TYPE))
        return FV_OK;
    if (!picture->copy && !(picture->copy = g_try_malloc(picture->size)))
        return fv_fail(FV_FAILED, "out of memory for a TIFF picture");
    if (picture->bytes != picture->copy)
        picture->bytes = memcpy(picture->copy, picture->bytes, picture->size);
    fv_tiff_isolate(picture->copy, picture->size,
                    g_array_index(picture->directories, uint64_t, page));
    return FV_OK;
}

static fv_status decode_pages(fv_picture *picture, size_t page)
{
    const struct format *format = picture->format;
    FV_TRY(load_vips(format));
    release_pages(picture);
    int32_t pages = format->kind == COLLECTION;
    /* Whoever wants the first frame seldom wants more. */
    if (format->kind == ANIMATION)
        pages = page == 0 ? 1 : (int32_t)(picture->page_count - page);
    const fv_status status =
        vips->decode(format->loader, format->name, picture->bytes, picture->size, (int32_t)page,
                     &pages, &picture->raster, &picture->owner);
    if (status != FV_OK && format->kind == TIFF && tiff_tag(picture, TIFF_BITS_PER_SAMPLE) == 64)
        return fv_fail(status,
                       "libvips can't read a TIFF picture of 64 bits a sample; save it with 32");
    FV_TRY(status);
    if (format->kind == TIFF)
        picture->raster.alpha = tiff_tag(picture, TIFF_EXTRA_SAMPLES) != 0;
    picture->first_held = page;
    picture->held = pages;
    return FV_OK;
}

/* FFmpeg writes a video's frames so. libvips refuses it, or takes the samples for RGB. */
static bool is_plain_ycbcr(const fv_picture *picture)
{
    const uint32_t compression = tiff_tag(picture, TIFF_COMPRESSION);
    return tiff_tag(picture, TIFF_PHOTOMETRIC) == PHOTOMETRIC_YCBCR &&
           compression != COMPRESSION_JPEG && compression != COMPRESSION_OLD_JPEG;
}

static fv_status read_ycbcr(const fv_picture *picture, fv_image **image)
{
    g_autoptr(fv_image) stored = NULL;
    FV_TRY(fv_codec_decode("tiff", "TIFF", picture->bytes, picture->size, 0,
                           tiff_tag(picture, TIFF_REFERENCE_BLACK) == 0, &stored));
    return fv_image_orient(stored, fv_exif_orientation(tiff_tag(picture, TIFF_ORIENTATION)), image,
                           NULL);
}

fv_status fv_picture_read(fv_picture *picture, size_t page, int32_t bits, fv_image **image)
{
    *image = NULL;
    if (bits != 0 && (bits < 8 || bits > 16))
        return fv_fail(FV_INVALID, "%d bits a sample are not from 8 to 16", bits);
    if (page >= picture->page_count)
        return fv_fail(FV_BAD_DATA, "the picture has no page %zu", page + 1);
    const float white = bits ? (float)((1 << bits) - 1) : 0;
    if (picture->format->kind == JPEG)
        return fv_jpeg_decode(picture->bytes, picture->size, &(struct fv_jpeg_reduction){0}, image);
    if (picture->format->kind == FFMPEG)
        return fv_codec_decode(picture->format->loader, picture->format->name, picture->bytes,
                               picture->size, white, false, image);
    if (picture->format->kind == TIFF) {
        FV_TRY(isolate(picture, page));
        if (is_plain_ycbcr(picture))
            return read_ycbcr(picture, image);
    }

    if (page == picture->page_count - 1 && is_cut_gif(picture))
        return fv_fail(FV_BAD_DATA, "the GIF picture is truncated");
    if (page < picture->first_held || page >= picture->first_held + picture->held)
        FV_TRY(decode_pages(picture, page));
    struct fv_raster raster = picture->raster;
    raster.data += (ptrdiff_t)(page - picture->first_held) * raster.height * raster.stride;
    /* HEIF's 10 and 12 bits arrive at the top of the 16. */
    raster.white = picture->format->kind == COLLECTION ? UINT16_MAX : white;
    g_autoptr(fv_image) stored = NULL;
    FV_TRY(fv_raster_to_image(&raster, &stored));
    return fv_image_orient(stored, fv_exif_orientation(raster.exif_orientation), image, NULL);
}

size_t fv_picture_count(const void *bytes, size_t size)
{
    g_autoptr(fv_picture) picture = NULL;
    if (fv_picture_open(bytes, size, &picture) != FV_OK)
        return 1;
    const size_t frames = picture->format->kind == JPEG ? fv_jpeg_count(bytes, size)
                          : has(picture, 1, "PNG")      ? fv_png_count(bytes, size)
                                                        : 0;
    return MAX(frames, picture->page_count);
}
