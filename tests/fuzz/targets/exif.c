/* The bytes of a picture, searched for its orientation and its pages. */
#include "fuzz.h"

#include "codec/formats.h"

void fuzz_exif(const uint8_t *bytes, size_t size)
{
    g_autoptr(GArray) pages = fv_tiff_pages(bytes, size);
    if (pages->len > 0) {
        g_autofree uint8_t *copy = g_memdup2(bytes, size);
        fv_tiff_isolate(copy, size, g_array_index(pages, uint64_t, pages->len - 1));
        fv_tiff_tag(copy, size, 0x112);
    }
    const unsigned found = fv_jpeg_orientation(bytes, size);
    FUZZ_REQUIRE((found & ~(unsigned)(FV_FLIP_X | FV_FLIP_Y | FV_TRANSPOSE)) == 0);
}
