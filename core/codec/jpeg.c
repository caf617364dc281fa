/* JPEG through libjpeg-turbo, which reports failure by a long jump. So each job is one function
 * that owns the resources, and another that sets the jump's target and holds none. */
#include "codec/formats.h"
#include "data/image.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include <jerror.h>

enum {
    /* Encoders write about ten. Each costs a pass over the picture, however few bytes it has. */
    MAX_SCANS = 256,
    MAX_DIVISOR = 8,
};

struct errors {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    char message[JMSG_LENGTH_MAX];
    bool ran_out; /* libjpeg wanted more bytes than there are */
};

static void give_up(j_common_ptr codec)
{
    struct errors *errors = (struct errors *)codec->err;
    errors->manager.format_message(codec, errors->message);
    longjmp(errors->escape, 1);
}

/* libjpeg only warns when it makes pixels up. Its other warnings are about untidy headers. */
static void judge_warning(j_common_ptr codec, int level)
{
    struct errors *errors = (struct errors *)codec->err;
    if (level >= 0)
        return;
    switch (errors->manager.msg_code) {
    case JWRN_JPEG_EOF:
        errors->ran_out = true;
        break;
    case JWRN_ADOBE_XFORM:
    case JWRN_EXTRANEOUS_DATA:
    case JWRN_JFIF_MAJOR:
    case JWRN_NOT_SEQUENTIAL:
        break;
    default:
        give_up(codec);
    }
}

static void limit_scans(j_common_ptr codec)
{
    struct errors *errors = (struct errors *)codec->err;
    if (((j_decompress_ptr)codec)->input_scan_number > MAX_SCANS) {
        snprintf(errors->message, sizeof errors->message, "it has over %d scans", MAX_SCANS);
        longjmp(errors->escape, 1);
    }
}

static struct jpeg_error_mgr *catch_errors(struct errors *errors)
{
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = give_up;
    errors->manager.emit_message = judge_warning;
    return &errors->manager;
}

static fv_status fail_to_read(const struct errors *errors)
{
    if (errors->ran_out)
        return fv_fail(FV_BAD_DATA, "the JPEG picture is truncated");
    return fv_fail(FV_BAD_DATA, "the JPEG picture can't be read: %s", errors->message);
}

/* Inks are stored inverted, as Adobe's programs write them. The rounding is OpenCV's. */
static void inks_to_rgb(const uint8_t *inks, uint8_t *rgb, int32_t width)
{
    for (int32_t x = 0; x < width; x++, inks += 4, rgb += 3) {
        for (int channel = 0; channel < 3; channel++)
            rgb[channel] = inks[3] - ((255 - inks[channel]) * inks[3] >> 8);
    }
}

static void read_rows(j_decompress_ptr codec, const fv_plane *plane)
{
    JSAMPARRAY inks = NULL;
    if (codec->out_color_space == JCS_CMYK)
        inks = codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, plane->width * 4, 1);
    for (int32_t y = 0; y < plane->height; y++) {
        JSAMPROW row = plane->data + y * plane->stride;
        jpeg_read_scanlines(codec, inks ? inks : &row, 1);
        if (inks)
            inks_to_rgb(inks[0], row, plane->width);
    }
}

static void reduce(j_decompress_ptr codec, struct fv_jpeg_reduction *reduction)
{
    reduction->full_width = (int32_t)codec->image_width;
    reduction->full_height = (int32_t)codec->image_height;
    const int32_t longer = MAX(reduction->full_width, reduction->full_height);
    reduction->divisor = reduction->side > 0 ? MAX_DIVISOR : 1;
    while (reduction->divisor > 1 && longer / reduction->divisor < reduction->side)
        reduction->divisor /= 2;
    codec->scale_num = 1;
    codec->scale_denom = reduction->divisor;
    jpeg_calc_output_dimensions(codec);
}

static fv_status decompress(j_decompress_ptr codec, const uint8_t *bytes, size_t size,
                            struct fv_jpeg_reduction *reduction, fv_image **image)
{
    struct errors *errors = (struct errors *)codec->err;
    struct jpeg_progress_mgr progress = {.progress_monitor = limit_scans};
    if (setjmp(errors->escape))
        return fail_to_read(errors);
    jpeg_create_decompress(codec);
    codec->progress = &progress;
    jpeg_mem_src(codec, bytes, size);
    jpeg_read_header(codec, TRUE);

    const bool grey = codec->num_components == 1;
    codec->out_color_space = grey ? JCS_GRAYSCALE : codec->num_components == 4 ? JCS_CMYK : JCS_RGB;
    fv_image_info info = {.format = grey ? FV_GRAY8 : FV_RGB,
                          .width = (int32_t)codec->image_width,
                          .height = (int32_t)codec->image_height};
    FV_TRY(fv_image_check(&info));
    reduce(codec, reduction);
    info.width = (int32_t)codec->output_width;
    info.height = (int32_t)codec->output_height;
    fv_pixels pixels;
    FV_TRY(fv_image_new(&info, image, &pixels));
    jpeg_start_decompress(codec);
    read_rows(codec, &pixels.planes[0]);

    /* A single Huffman scan warns if it lacks data, so this one lacks only its end marker. */
    const bool surely_whole = !codec->arith_code && !jpeg_has_multiple_scans(codec);
    return errors->ran_out && !surely_whole ? fail_to_read(errors) : FV_OK;
}

fv_status fv_jpeg_decode(const uint8_t *bytes, size_t size, struct fv_jpeg_reduction *reduction,
                         fv_image **image)
{
    struct errors errors = {0};
    struct jpeg_decompress_struct codec = {.err = catch_errors(&errors)};
    g_autoptr(fv_image) stored = NULL;
    const fv_status status = decompress(&codec, bytes, size, reduction, &stored);
    jpeg_destroy_decompress(&codec);
    FV_TRY(status);
    return fv_image_orient(stored, fv_jpeg_orientation(bytes, size), image, NULL);
}

static fv_status compress(j_compress_ptr codec, const fv_plane *plane, int32_t quality, FILE *to)
{
    struct errors *errors = (struct errors *)codec->err;
    if (setjmp(errors->escape))
        return fv_fail(FV_FAILED, "can't make a JPEG picture: %s", errors->message);
    jpeg_create_compress(codec);
    jpeg_stdio_dest(codec, to);
    codec->image_width = plane->width;
    codec->image_height = plane->height;
    codec->input_components = plane->channels;
    codec->in_color_space = plane->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, quality, TRUE);
    jpeg_start_compress(codec, TRUE);
    while (codec->next_scanline < codec->image_height) {
        JSAMPROW row = plane->data + codec->next_scanline * plane->stride;
        jpeg_write_scanlines(codec, &row, 1);
    }
    jpeg_finish_compress(codec);
    return FV_OK;
}

fv_status fv_jpeg_encode(const fv_image *image, int32_t quality, void **bytes, size_t *size)
{
    fv_pixels pixels;
    FV_TRY(fv_image_pixels(image, &pixels));

    /* Unlike jpeg_mem_dest(), a memory stream still knows its buffer after a failure. */
    g_autofree char *buffer = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&buffer, &length);
    if (!stream)
        return fv_fail(FV_FAILED, "out of memory for a JPEG picture");
    struct errors errors = {0};
    struct jpeg_compress_struct codec = {.err = catch_errors(&errors)};
    const fv_status status = compress(&codec, &pixels.planes[0], quality, stream);
    jpeg_destroy_compress(&codec);
    fclose(stream);
    FV_TRY(status);
    *bytes = g_steal_pointer(&buffer);
    *size = length;
    return FV_OK;
}
