/* Pictures through libvips, which brings in many libraries, and so is loaded for the first picture
 * that needs it. Only the loader that is named sees the bytes. */
#include "codec/raster.h"

#include <vips/vips.h>

#define MAX_SAMPLE_BYTES ((uint64_t)2 << 30)

enum {
    /* A loader gets to an animation's frame only by way of all those before it. */
    PIXELS_AT_A_TIME = 1 << 24,
};

/* Only later releases of libvips define this for their own name. */
typedef VipsImage owned_image;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(owned_image, g_object_unref)

static void forward(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                    const char *message, G_GNUC_UNUSED void *user)
{
    fv_log(FV_LOG_DEBUG, "libvips: %s", message);
}

static void *initialise(G_GNUC_UNUSED void *unused)
{
    g_log_set_handler("VIPS", G_LOG_LEVEL_WARNING | G_LOG_LEVEL_INFO, forward, NULL);
    if (VIPS_INIT("fovea") != 0)
        return NULL;
    /* Pictures have a thread each already, and the cache would outlive their bytes. */
    vips_concurrency_set(1);
    vips_cache_set_max(0);
    return GINT_TO_POINTER(1);
}

static bool has_loader(const char *loader)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, initialise, NULL) && vips_type_find("VipsOperation", loader);
}

/* Reads the header alone. */
static VipsImage *load(const char *loader, const void *bytes, size_t size, int page, int pages)
{
    VipsSource *source = vips_source_new_from_memory(bytes, size);
    VipsImage *image = NULL;
    /* WebP's loader would put large pictures in a temporary file. */
    const gboolean memory = g_str_has_prefix(loader, "webp");
    const int result =
        vips_call(loader, source, &image, "access", VIPS_ACCESS_SEQUENTIAL, "memory", memory,
                  "fail_on", VIPS_FAIL_ON_ERROR, pages ? "page" : NULL, page, "n", pages, NULL);
    VIPS_UNREF(source);
    return result == 0 ? image : NULL;
}

static int number_in(VipsImage *image, const char *name, int otherwise)
{
    int number;
    return vips_image_get_typeof(image, name) && vips_image_get_int(image, name, &number) == 0
               ? number
               : otherwise;
}

static int32_t count(const char *loader, const void *bytes, size_t size)
{
    g_autoptr(owned_image) image = has_loader(loader) ? load(loader, bytes, size, 0, 0) : NULL;
    return image ? number_in(image, VIPS_META_N_PAGES, 1) : 0;
}

/* libvips has one buffer of errors for all threads, so its text may be about another picture. */
static fv_status fail(const char *loader, const char *format)
{
    g_autofree char *causes = vips_error_buffer_copy();
    fv_log(FV_LOG_DEBUG, "libvips: %s", g_strchomp(causes));
    return fv_fail(
        FV_BAD_DATA,
        "the %s picture is corrupt, truncated, %sor of a kind that libvips lacks; "
        "--verbose says more",
        format, g_str_has_prefix(loader, "heif") ? "past the limit of 16384 pixels a side, " : "");
}

static fv_status check_size(const VipsImage *image)
{
    if (MAX(image->Xsize, image->Ysize) > FV_MAX_IMAGE_SIDE ||
        (int64_t)image->Xsize * image->Ysize > FV_MAX_IMAGE_PIXELS)
        return fv_fail(FV_BAD_DATA,
                       "an image of %dx%d is past the limit of %d pixels a side and %d in all",
                       image->Xsize, image->Ysize, FV_MAX_IMAGE_SIDE, FV_MAX_IMAGE_PIXELS);
    const bool kept = image->BandFmt == VIPS_FORMAT_UCHAR || image->BandFmt == VIPS_FORMAT_USHORT;
    const uint64_t each = kept ? VIPS_IMAGE_SIZEOF_ELEMENT(image) : sizeof(float);
    if (VIPS_IMAGE_N_PELS(image) * image->Bands * each > MAX_SAMPLE_BYTES)
        return fv_fail(FV_BAD_DATA,
                       "an image of %dx%d with %d channels is past the limit of 2 GiB of samples",
                       image->Xsize, image->Ysize, image->Bands);
    return FV_OK;
}

/* In memory, with a type of sample and of colour that a raster can have. */
static VipsImage *read_samples(VipsImage *image)
{
    g_autoptr(owned_image) converted = NULL;
    int result = 0;
    if (image->Type == VIPS_INTERPRETATION_LABQ || image->Type == VIPS_INTERPRETATION_LABS ||
        image->Type == VIPS_INTERPRETATION_LAB || image->Type == VIPS_INTERPRETATION_XYZ)
        result = vips_colourspace(image, &converted, VIPS_INTERPRETATION_sRGB, NULL);
    else if (image->BandFmt != VIPS_FORMAT_UCHAR && image->BandFmt != VIPS_FORMAT_USHORT)
        result = vips_cast_float(image, &converted, NULL);
    return result == 0 ? vips_image_copy_memory(converted ? converted : image) : NULL;
}

static fv_status decode(const char *loader, const char *format, const void *bytes, size_t size,
                        int32_t page, int32_t *pages, struct fv_raster *raster, void **owner)
{
    if (!has_loader(loader))
        return fv_fail(FV_BAD_DATA, "this build of libvips can't read %s pictures", format);
    g_autoptr(owned_image) image = load(loader, bytes, size, page, MIN(*pages, 1));
    if (!image)
        return fail(loader, format);
    FV_TRY(check_size(image));
    *pages = CLAMP(PIXELS_AT_A_TIME / (image->Xsize * image->Ysize), 1, MAX(*pages, 1));
    if (*pages > 1) {
        g_object_unref(image);
        image = load(loader, bytes, size, page, *pages);
    }
    VipsImage *samples = image ? read_samples(image) : NULL;
    if (!samples)
        return fail(loader, format);
    *owner = samples;
    *raster =
        (struct fv_raster){.data = samples->data,
                           .stride = (ptrdiff_t)VIPS_IMAGE_SIZEOF_LINE(samples),
                           .width = samples->Xsize,
                           .height = samples->Ysize / *pages,
                           .channels = samples->Bands,
                           .type = samples->BandFmt == VIPS_FORMAT_UCHAR    ? FV_SAMPLE_UINT8
                                   : samples->BandFmt == VIPS_FORMAT_USHORT ? FV_SAMPLE_UINT16
                                                                            : FV_SAMPLE_FLOAT,
                           .cmyk = samples->Type == VIPS_INTERPRETATION_CMYK && samples->Bands >= 4,
                           .alpha = true,
                           .exif_orientation = number_in(image, VIPS_META_ORIENTATION, 1)};
    return FV_OK;
}

FV_API const struct fv_vips fv_vips_table = {count, decode, g_object_unref};
