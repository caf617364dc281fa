/* Finding a JPEG picture's orientation. */
#include "codec/formats.h"

#include <string.h>

enum {
    ORIENTATION_TAG = 0x112,
    JPEG_APP1 = 0xe1,
    JPEG_START_OF_SCAN = 0xda,
};

static const char exif_prefix[6] = "Exif\0";

static bool has_prefix(const uint8_t *bytes, size_t size)
{
    return size >= sizeof exif_prefix && memcmp(bytes, exif_prefix, sizeof exif_prefix) == 0;
}

fv_orientation fv_exif_orientation(uint32_t value)
{
    static const fv_orientation by_value[] = {
        [2] = FV_FLIP_X,     [3] = FV_ROTATE_180, [4] = FV_FLIP_Y,
        [5] = FV_TRANSPOSE,  [6] = FV_ROTATE_90,  [7] = FV_TRANSPOSE | FV_ROTATE_180,
        [8] = FV_ROTATE_270,
    };
    return value <= 8 ? by_value[value] : FV_UPRIGHT;
}

fv_orientation fv_jpeg_orientation(const uint8_t *bytes, size_t size)
{
    const struct fv_bytes file = {bytes, size, true};
    for (uint64_t at = 2; at + 4 <= size;) {
        const uint8_t marker = bytes[at + 1];
        if (bytes[at] != 0xff || marker == 0xff) {
            at++; /* padding between segments */
            continue;
        }
        const uint64_t length = fv_number_at(&file, at + 2, 2);
        if (marker == JPEG_START_OF_SCAN || length < 2 || at + 2 + length > size)
            break;
        if (marker == JPEG_APP1 && has_prefix(bytes + at + 4, length - 2))
            return fv_exif_orientation(fv_tiff_tag(bytes + at + 4 + sizeof exif_prefix,
                                                   length - 2 - sizeof exif_prefix,
                                                   ORIENTATION_TAG));
        at += 2 + length;
    }
    return FV_UPRIGHT;
}
