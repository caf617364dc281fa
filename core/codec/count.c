/* How many pictures a JPEG or PNG file holds, by its structure alone. */
#include "codec/formats.h"

#include <string.h>

enum {
    JPEG_END = 0xd9,
};

/* The default image is a frame of the animation only if a frame's control chunk comes before it. */
size_t fv_png_count(const uint8_t *bytes, size_t size)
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
size_t fv_jpeg_count(const uint8_t *bytes, size_t size)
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
