/* How many pictures a file holds, by its structure alone. */
#include <fovea/picture.h>

#include "codec/formats.h"

#include <string.h>

enum {
    MAX_COUNT = 100000, /* the directories of a TIFF may form a circle */
    TIFF_ENTRY_SIZE = 12,
    TIFF_SUBFILE_TYPE = 254,
    TIFF_IS_PREVIEW_OR_MASK = 1 | 4,
    GIF_HEADER_SIZE = 13,
    GIF_IMAGE_HEADER_SIZE = 10,
    JPEG_END = 0xd9,
};

static size_t count_tiff(const uint8_t *bytes, size_t size)
{
    const struct fv_bytes file = {bytes, size, bytes[0] == 'M'};
    const uint64_t first = fv_number_at(&file, 4, 4);
    uint64_t at = first;
    size_t count = 0;
    for (int i = 0; i < MAX_COUNT && at > 0 && at < size && (i == 0 || at != first); i++) {
        /* The tags are sorted, and this one is the lowest. */
        const size_t length = fv_number_at(&file, at + 4, 2) == FV_TIFF_LONG ? 4 : 2;
        count += fv_number_at(&file, at + 2, 2) != TIFF_SUBFILE_TYPE ||
                 !(fv_number_at(&file, at + 10, length) & TIFF_IS_PREVIEW_OR_MASK);
        at = fv_number_at(&file, at + 2 + fv_number_at(&file, at, 2) * TIFF_ENTRY_SIZE, 4);
    }
    return count;
}

/* The default image is a frame of the animation only if a frame's control chunk comes before it. */
static size_t count_png(const uint8_t *bytes, size_t size)
{
    const struct fv_bytes file = {bytes, size, true};
    size_t frames = 0;
    for (uint64_t at = 8; at + 8 <= size; at += 8 + fv_number_at(&file, at, 4) + 4) {
        if (memcmp(bytes + at + 4, "acTL", 4) == 0)
            frames = fv_number_at(&file, at + 8, 4);
        else if (memcmp(bytes + at + 4, "fcTL", 4) == 0)
            return frames;
        else if (memcmp(bytes + at + 4, "IDAT", 4) == 0)
            break;
    }
    return frames + 1;
}

static size_t gif_palette_size(uint64_t flags)
{
    return flags & 0x80 ? (size_t)3 << ((flags & 7) + 1) : 0;
}

static size_t count_gif(const uint8_t *bytes, size_t size)
{
    const struct fv_bytes file = {bytes, size, false};
    size_t count = 0, at = GIF_HEADER_SIZE + gif_palette_size(fv_number_at(&file, 10, 1));
    while (at < size && (bytes[at] == ',' || bytes[at] == '!')) {
        const bool is_image = bytes[at] == ',';
        count += is_image;
        at += is_image
                  ? GIF_IMAGE_HEADER_SIZE + gif_palette_size(fv_number_at(&file, at + 9, 1)) + 1
                  : 2;
        while (at < size && bytes[at])
            at += 1 + bytes[at];
        at++;
    }
    return count;
}

/* Moves `*at` past one JPEG picture. Gives its height, width and components as one number. */
static uint64_t skip_jpeg(const struct fv_bytes *file, size_t *at)
{
    uint64_t shape = 0;
    const uint8_t *found;
    while (*at + 1 < file->size &&
           (found = memchr(file->bytes + *at, 0xff, file->size - *at - 1))) {
        const uint8_t marker = found[1];
        *at = found - file->bytes + (marker == 0xff ? 1 : 2);
        if (marker == JPEG_END)
            return shape;
        if ((marker & 0xf0) == 0xc0 && marker != 0xc4 && marker != 0xcc)
            shape = fv_number_at(file, *at + 3, 5);
        const bool stands_alone =
            marker <= 1 || marker == 0xff || (marker >= 0xd0 && marker <= 0xd8);
        *at += stands_alone ? 0 : fv_number_at(file, *at, 2);
    }
    *at = file->size;
    return shape;
}

/* MPO and Motion JPEG. The previews, gain maps and depth maps in a photo are smaller, or grey. */
static size_t count_jpeg(const uint8_t *bytes, size_t size)
{
    static const char start[] = "\xff\xd8\xff";
    const struct fv_bytes file = {bytes, size, true};
    size_t count = 1, at = 0;
    const uint64_t shape = skip_jpeg(&file, &at);
    for (const uint8_t *next; (next = memmem(bytes + at, size - at, start, strlen(start)));) {
        at = next - bytes;
        count += skip_jpeg(&file, &at) == shape;
    }
    return count;
}

size_t fv_picture_count(const void *bytes, size_t size)
{
    static const struct {
        const char *signature;
        size_t (*count)(const uint8_t *bytes, size_t size);
    } formats[] = {{"\xff\xd8\xff", count_jpeg},
                   {"\x89PNG", count_png},
                   {"GIF8", count_gif},
                   {"II*", count_tiff},
                   {"MM", count_tiff}};
    size_t count = 0;
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        const size_t length = strlen(formats[i].signature);
        if (size >= length && memcmp(bytes, formats[i].signature, length) == 0)
            count = formats[i].count(bytes, size);
    }
    return count > 1 ? count : 1;
}
