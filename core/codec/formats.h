/* The readers and writers behind fovea/picture.h. Readers leave the pixels as they are stored. */
#ifndef FOVEA_PICTURE_FORMATS_H
#define FOVEA_PICTURE_FORMATS_H

#include <fovea/geometry.h>

#include <libavcodec/codec_id.h>

struct fv_jpeg_reduction {
    int32_t side; /* the least that the longer side may become; 0 for the full size */
    /* What came of it. */
    int32_t divisor;
    int32_t full_width, full_height;
};

/* Both give FV_GRAY8 or FV_RGB. `name` is the format's, for messages. */
fv_status fv_jpeg_decode(const uint8_t *bytes, size_t size, struct fv_jpeg_reduction *reduction,
                         fv_image **image);
fv_status fv_codec_decode(enum AVCodecID codec, const char *name, const uint8_t *bytes, size_t size,
                          fv_image **image);

/* Both take FV_GRAY8 or FV_RGB. */
fv_status fv_jpeg_encode(const fv_image *image, int32_t quality, void **bytes, size_t *size);
fv_status fv_png_encode(const fv_image *image, void **bytes, size_t *size);

/* What turns a picture upright, by its EXIF data. FV_UPRIGHT if that is absent or damaged. */
fv_orientation fv_jpeg_orientation(const uint8_t *bytes, size_t size);
fv_orientation fv_png_orientation(const uint8_t *bytes, size_t size);
fv_orientation fv_webp_orientation(const uint8_t *bytes, size_t size);
fv_orientation fv_tiff_orientation(const uint8_t *bytes, size_t size);

enum {
    FV_TIFF_LONG = 4, /* the type of a value of four bytes */
};

struct fv_bytes {
    const uint8_t *bytes;
    size_t size;
    bool big_endian;
};

/* Zero if it lies past the end. */
uint64_t fv_number_at(const struct fv_bytes *reader, uint64_t at, size_t length);

/* A number in a TIFF file's first directory; 0 if it is absent. */
uint32_t fv_tiff_tag(const uint8_t *bytes, size_t size, uint16_t tag);

/* What a picture is, if it is of a kind that people have and the readers lack; else NULL. */
const char *fv_unreadable_kind(const uint8_t *bytes, size_t size);

#endif
