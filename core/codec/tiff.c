/* TIFF's directories, for what libvips does not tell: which are pages, and what a further channel
 * is. A JPEG picture's EXIF data is laid out in the same way. */
#include "codec/formats.h"

#include <string.h>

enum {
    BIG_TIFF = 43,
    TYPE_LONG = 4,
    TYPE_RATIONAL = 5,
    IS_PREVIEW_OR_MASK = 1 | 4,
};

/* BigTIFF has wider fields. */
struct tiff {
    struct fv_bytes file;
    size_t word;       /* the bytes of an offset, which is also where the first one is */
    size_t count_size; /* those of a directory's count of entries */
    size_t entry_size;
};

uint64_t fv_number_at(const struct fv_bytes *reader, uint64_t at, size_t length)
{
    if (at > reader->size || length > reader->size - at)
        return 0;
    uint64_t value = 0;
    for (size_t i = 0; i < length; i++)
        value = value << 8 | reader->bytes[at + (reader->big_endian ? i : length - 1 - i)];
    return value;
}

static struct tiff tiff_of(const uint8_t *bytes, size_t size)
{
    const struct fv_bytes file = {bytes, size, size > 0 && bytes[0] == 'M'};
    return fv_number_at(&file, 2, 2) == BIG_TIFF ? (struct tiff){file, 8, 8, 20}
                                                 : (struct tiff){file, 4, 2, 12};
}

static uint64_t offset_at(const struct tiff *tiff, uint64_t at)
{
    return fv_number_at(&tiff->file, at, tiff->word);
}

/* Where a directory's entries end, and the offset of the next one is. */
static uint64_t end_of(const struct tiff *tiff, uint64_t directory)
{
    const uint64_t count = fv_number_at(&tiff->file, directory, tiff->count_size);
    return directory + tiff->count_size + MIN(count, UINT16_MAX) * tiff->entry_size;
}

/* Its first value, or that one's numerator, if it is among the first `most` entries. */
static uint32_t find_tag(const struct tiff *tiff, uint64_t directory, uint16_t tag, uint64_t most)
{
    const uint64_t end = MIN(end_of(tiff, directory), tiff->file.size);
    for (uint64_t at = directory + tiff->count_size; at < end && most--; at += tiff->entry_size) {
        if (fv_number_at(&tiff->file, at, 2) != tag)
            continue;
        const uint64_t type = fv_number_at(&tiff->file, at + 2, 2), values = at + 4 + tiff->word;
        const size_t length = type == TYPE_RATIONAL ? 8 : type == TYPE_LONG ? 4 : 2;
        const bool fits = offset_at(tiff, at + 4) <= tiff->word / length;
        return fv_number_at(&tiff->file, fits ? values : offset_at(tiff, values), MIN(length, 4));
    }
    return 0;
}

uint32_t fv_tiff_tag(const uint8_t *bytes, size_t size, uint16_t tag)
{
    const struct tiff tiff = tiff_of(bytes, size);
    return find_tag(&tiff, offset_at(&tiff, tiff.word), tag, UINT16_MAX);
}

GArray *fv_tiff_pages(const uint8_t *bytes, size_t size)
{
    const struct tiff tiff = tiff_of(bytes, size);
    GArray *pages = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL); /* they may form a circle */
    for (uint64_t at = offset_at(&tiff, tiff.word);
         at > 0 && pages->len <= FV_MAX_PAGES && g_hash_table_add(seen, GSIZE_TO_POINTER(at));
         at = offset_at(&tiff, end_of(&tiff, at))) {
        /* The tags are sorted, and this one is the lowest. */
        if (!(find_tag(&tiff, at, FV_TIFF_SUBFILE_TYPE, 1) & IS_PREVIEW_OR_MASK))
            g_array_append_val(pages, at);
    }
    return pages;
}

void fv_tiff_isolate(uint8_t *bytes, size_t size, uint64_t page)
{
    const struct tiff tiff = tiff_of(bytes, size);
    for (size_t i = 0; i < tiff.word && 2 * tiff.word <= size; i++)
        bytes[tiff.word + (tiff.file.big_endian ? tiff.word - 1 - i : i)] = page >> 8 * i;
    const uint64_t next = end_of(&tiff, page);
    if (offset_at(&tiff, next))
        memset(bytes + next, 0, tiff.word);
}
