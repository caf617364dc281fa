/* Pictures that are refused by name. FFmpeg would call some of them corrupt, and would give a black
 * frame or a thumbnail for others. */
#include "codec/formats.h"

#include <string.h>

enum {
    TIFF_SUBFILE_TYPE = 254,
    TIFF_COMPRESSION = 259,
    TIFF_TILE_WIDTH = 322,
    TIFF_IS_PREVIEW = 1,
    TIFF_OLD_JPEG = 6,
    TIFF_JPEG = 7,
    WEBP_FLAGS_AT = 20,
    WEBP_IS_ANIMATED = 2,
};

static const struct {
    size_t offset;
    const char *signature, *kind;
} signatures[] = {
    {4, "ftyphei", "a HEIC picture"},
    {4, "ftypmif1", "a HEIF picture"},
    {4, "ftypavif", "an AVIF picture"},
    {0, "II+", "a BigTIFF picture"},
};

static bool has(const uint8_t *bytes, size_t size, size_t offset, const char *text)
{
    return size >= offset + strlen(text) && memcmp(bytes + offset, text, strlen(text)) == 0;
}

static const char *unreadable_tiff(const uint8_t *bytes, size_t size)
{
    if (fv_tiff_tag(bytes, size, TIFF_SUBFILE_TYPE) & TIFF_IS_PREVIEW ||
        has(bytes, size, 8, "CR\2"))
        return "a camera's raw file, or a TIFF that starts with a preview";
    const uint32_t compression = fv_tiff_tag(bytes, size, TIFF_COMPRESSION);
    if (compression == TIFF_OLD_JPEG || compression == TIFF_JPEG)
        return "a TIFF picture with JPEG compression";
    return fv_tiff_tag(bytes, size, TIFF_TILE_WIDTH) ? "a tiled TIFF picture" : NULL;
}

const char *fv_unreadable_kind(const uint8_t *bytes, size_t size)
{
    if (has(bytes, size, 0, "II*") || has(bytes, size, 0, "MM"))
        return unreadable_tiff(bytes, size);
    if (has(bytes, size, 8, "WEBPVP8X") && size > WEBP_FLAGS_AT &&
        bytes[WEBP_FLAGS_AT] & WEBP_IS_ANIMATED)
        return "an animated WebP picture";
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
        if (has(bytes, size, signatures[i].offset, signatures[i].signature))
            return signatures[i].kind;
    }
    return NULL;
}
