/* Finding the orientation tag. EXIF data is laid out as a TIFF file, inside the other formats. */
#include "codec/formats.h"

#include <string.h>

enum {
    ORIENTATION_TAG = 0x112,
    TIFF_ENTRY_SIZE = 12,
    JPEG_APP1 = 0xe1,
    JPEG_START_OF_SCAN = 0xda,
};

static const char exif_prefix[6] = "Exif\0";

uint64_t fv_number_at(const struct fv_bytes *reader, uint64_t at, size_t length)
{
    if (at + length > reader->size)
        return 0;
    uint64_t value = 0;
    for (size_t i = 0; i < length; i++)
        value = value << 8 | reader->bytes[at + (reader->big_endian ? i : length - 1 - i)];
    return value;
}

static bool has_prefix(const uint8_t *bytes, size_t size)
{
    return size >= sizeof exif_prefix && memcmp(bytes, exif_prefix, sizeof exif_prefix) == 0;
}

uint32_t fv_tiff_tag(const uint8_t *bytes, size_t size, uint16_t tag)
{
    const struct fv_bytes tiff = {bytes, size, size > 0 && bytes[0] == 'M'};
    const uint64_t directory = fv_number_at(&tiff, 4, 4);
    const uint64_t count = fv_number_at(&tiff, directory, 2);
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t entry = directory + 2 + i * TIFF_ENTRY_SIZE;
        if (fv_number_at(&tiff, entry, 2) == tag)
            return fv_number_at(&tiff, entry + 8,
                                fv_number_at(&tiff, entry + 2, 2) == FV_TIFF_LONG ? 4 : 2);
    }
    return 0;
}

fv_orientation fv_tiff_orientation(const uint8_t *bytes, size_t size)
{
    static const fv_orientation by_value[] = {
        [2] = FV_FLIP_X,     [3] = FV_ROTATE_180, [4] = FV_FLIP_Y,
        [5] = FV_TRANSPOSE,  [6] = FV_ROTATE_90,  [7] = FV_TRANSPOSE | FV_ROTATE_180,
        [8] = FV_ROTATE_270,
    };
    const uint32_t value = fv_tiff_tag(bytes, size, ORIENTATION_TAG);
    return value <= 8 ? by_value[value] : FV_UPRIGHT;
}

/* Only JPEG should have the prefix, but some programs carry it over to the other formats. */
static fv_orientation exif_orientation(const uint8_t *bytes, size_t size)
{
    const size_t skipped = has_prefix(bytes, size) ? sizeof exif_prefix : 0;
    return fv_tiff_orientation(bytes + skipped, size - skipped);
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
            return exif_orientation(bytes + at + 4, length - 2);
        at += 2 + length;
    }
    return FV_UPRIGHT;
}

fv_orientation fv_png_orientation(const uint8_t *bytes, size_t size)
{
    const struct fv_bytes file = {bytes, size, true};
    for (uint64_t at = 8; at + 8 <= size;) {
        const uint64_t length = fv_number_at(&file, at, 4);
        if (memcmp(bytes + at + 4, "eXIf", 4) == 0 && at + 8 + length <= size)
            return exif_orientation(bytes + at + 8, length);
        at += 8 + length + 4;
    }
    return FV_UPRIGHT;
}

fv_orientation fv_webp_orientation(const uint8_t *bytes, size_t size)
{
    const struct fv_bytes file = {bytes, size, false};
    for (uint64_t at = 12; at + 8 <= size;) {
        const uint64_t length = fv_number_at(&file, at + 4, 4);
        if (memcmp(bytes + at, "EXIF", 4) == 0 && at + 8 + length <= size)
            return exif_orientation(bytes + at + 8, length);
        at += 8 + length + length % 2;
    }
    return FV_UPRIGHT;
}
