/* What moving pixels needs beyond lanes.h. A vector is a row of 16-byte blocks, and whatever
 * rearranges bytes does so within each block, as that is all that AVX2 does quickly. */
#ifndef FOVEA_KERNELS_BLOCKS_H
#define FOVEA_KERNELS_BLOCKS_H

#include "kernels/table/lanes.h"

enum {
    BLOCK_BYTES = 16,
    BLOCKS_PER_VECTOR = BYTE_LANES / BLOCK_BYTES,
    INTS_PER_VECTOR = BYTE_LANES / 4,
    NO_BYTE = 0x80, /* in a shuffle's order */
};

/* A shuffle's order from a formula for each byte's index. */
#define EACH_BYTE(f, k)                                                                            \
    f(0, k), f(1, k), f(2, k), f(3, k), f(4, k), f(5, k), f(6, k), f(7, k), f(8, k), f(9, k),      \
        f(10, k), f(11, k), f(12, k), f(13, k), f(14, k), f(15, k)

#if defined(__x86_64__)
#include "kernels/x86/blocks.h"
#else
#include "kernels/arm/blocks.h"
#endif

FV_INLINE byte_block load_block(const uint8_t *from)
{
    byte_block bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

FV_INLINE void store_block(uint8_t *to, byte_block bytes)
{
    memcpy(to, &bytes, sizeof bytes);
}

FV_INLINE int_vector each_int(int32_t value)
{
    return (int_vector){0} + value;
}

/* For weigh_short_pairs(). */
FV_INLINE int32_t pair_of_shorts(int32_t first, int32_t second)
{
    return (int32_t)((uint16_t)first | (uint32_t)second << 16);
}

FV_INLINE word_vector even_bytes(byte_vector bytes)
{
    return (word_vector)bytes & 0xff;
}

FV_INLINE word_vector odd_bytes(byte_vector bytes)
{
    return (word_vector)bytes >> 8;
}

/* The way back from those two, clamping to 0..255. */
FV_INLINE byte_vector join_bytes(short_vector even, short_vector odd)
{
    static const uint8_t order[] = {0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15};
    return shuffle_blocks(pack_shorts(even, odd), order);
}

/* Of each pair of bytes and the pair below it, rounded. */
FV_INLINE word_vector mean_of_four(byte_vector upper, byte_vector lower)
{
    return (word_vector)(weigh_byte_pairs(upper, 1, 1) + weigh_byte_pairs(lower, 1, 1) + 2) >> 2;
}

FV_INLINE void load_channels(const uint8_t *from, byte_vector *channels)
{
    load_channels_apart(from, 3 * BLOCK_BYTES, channels);
}

/* A hint that never faults, wherever it points. */
FV_INLINE void prefetch(const uint8_t *base, ptrdiff_t offset)
{
    __builtin_prefetch((const void *)((uintptr_t)base + offset));
}

/* Transposes the square of `size`-byte elements, 1 or 2, that each block of the rows makes. */
FV_INLINE void transpose_blocks(byte_vector *rows, int32_t size)
{
    const int32_t count = BLOCK_BYTES / size;
#pragma GCC unroll 4
    for (int32_t round = 1; round < count; round *= 2) {
        byte_vector zipped[BLOCK_BYTES];
        for (int32_t i = 0; i < count / 2; i++) {
            zipped[2 * i] = zip_lower(rows[i], rows[i + count / 2], size);
            zipped[2 * i + 1] = zip_upper(rows[i], rows[i + count / 2], size);
        }
#pragma GCC unroll 16
        for (int32_t i = 0; i < count; i++)
            rows[i] = zipped[i];
    }
}

/* Divides scratch memory into `count` arrays of the given sizes in bytes. Each is aligned, and has
 * a few vectors to spare at its end, so that loops over it need no tail. */
FV_INLINE void divide_scratch(int32_t count, const size_t *sizes, void **arrays)
{
    size_t total = 0;
    for (int32_t i = 0; i < count; i++)
        total += whole_lines((int32_t)sizes[i] + 4 * BYTE_LANES);
    uint8_t *memory = fv_scratch(total);
    for (int32_t i = 0; i < count; i++) {
        arrays[i] = memory;
        memory += whole_lines((int32_t)sizes[i] + 4 * BYTE_LANES);
    }
}

#endif
