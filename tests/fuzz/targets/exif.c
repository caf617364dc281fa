/* The bytes of a picture, searched for its orientation as if it were of each format. */
#include "fuzz.h"

#include "codec/formats.h"

void fuzz_exif(const uint8_t *bytes, size_t size)
{
    const unsigned found = fv_jpeg_orientation(bytes, size) | fv_png_orientation(bytes, size) |
                           fv_webp_orientation(bytes, size) | fv_tiff_orientation(bytes, size);
    FUZZ_REQUIRE((found & ~(unsigned)(FV_FLIP_X | FV_FLIP_Y | FV_TRANSPOSE)) == 0);
}
