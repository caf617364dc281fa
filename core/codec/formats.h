/* The readers and writers behind fovea/picture.h. */
#ifndef FOVEA_PICTURE_FORMATS_H
#define FOVEA_PICTURE_FORMATS_H

#include <fovea/geometry.h>
#include <fovea/picture.h>

#include <glib.h>

enum {
    FV_MAX_PAGES = 100000,
    FV_TIFF_SUBFILE_TYPE = 254,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_picture, fv_picture_close)

struct fv_jpeg_reduction {
    int32_t side; /* the least that the longer side may become; 0 for the full size */
    /* What came of it. */
    int32_t divisor;
    int32_t full_width, full_height; /* as it is stored */
};

/* Both give FV_GRAY8 or FV_RGB, upright. `format` is for messages, `white` is a raster's, and
 * `full_range` is of YCbCr samples. */
fv_status fv_jpeg_decode(const uint8_t *bytes, size_t size, struct fv_jpeg_reduction *reduction,
                         fv_image **image);
fv_status fv_codec_decode(const char *name, const char *format, const uint8_t *bytes, size_t size,
                          float white, bool full_range, fv_image **image);

/* Both take FV_GRAY8 or FV_RGB. */
fv_status fv_jpeg_encode(const fv_image *image, int32_t quality, void **bytes, size_t *size);
fv_status fv_png_encode(const fv_image *image, void **bytes, size_t *size);

/* What turns a picture upright, by its EXIF data. FV_UPRIGHT if that is absent or damaged. */
fv_orientation fv_exif_orientation(uint32_t value);
fv_orientation fv_jpeg_orientation(const uint8_t *bytes, size_t size);

/* The frames of an MPO and of an animated PNG, of which the libraries read only the first. */
size_t fv_jpeg_count(const uint8_t *bytes, size_t size);
size_t fv_png_count(const uint8_t *bytes, size_t size);

struct fv_bytes {
    const uint8_t *bytes;
    size_t size;
    bool big_endian;
};

/* Zero if it lies past the end. */
uint64_t fv_number_at(const struct fv_bytes *reader, uint64_t at, size_t length);

/* A number in a TIFF file's first directory; 0 if it is absent. */
uint32_t fv_tiff_tag(const uint8_t *bytes, size_t size, uint16_t tag);

/* Where the directories are that hold no preview or mask, as uint64_t. One that is cut off counts.
 */
GArray *fv_tiff_pages(const uint8_t *bytes, size_t size);

/* Makes one of those the file's only directory. */
void fv_tiff_isolate(uint8_t *bytes, size_t size, uint64_t page);

#endif
