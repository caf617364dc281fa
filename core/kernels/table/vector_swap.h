/* Rows of three-byte pixels with red and blue swapped, or mirrored. The two are one job, since a
 * mirrored row is a swapped one with all of its bytes reversed. */
#ifndef FOVEA_KERNELS_VECTOR_SWAP_H
#define FOVEA_KERNELS_VECTOR_SWAP_H

#include "kernels/table/blocks.h"

/* Of elements of `size` bytes, 1 or 2. */
FV_INLINE byte_vector reverse(byte_vector bytes, int32_t size)
{
#define MIRRORED(i, size) (BLOCK_BYTES - (size) - (i) + 2 * ((i) % (size)))
    static const uint8_t orders[2][BLOCK_BYTES] = {{EACH_BYTE(MIRRORED, 1)},
                                                   {EACH_BYTE(MIRRORED, 2)}};
#undef MIRRORED
    return reverse_blocks(shuffle_blocks(bytes, orders[size - 1]));
}

/* A block's bytes come from up to two places outside it, and so from two loads: one that starts two
 * bytes early, and one two bytes late. These are their orders for each vector of three. */
struct swap_orders {
    byte_vector early[3], late[3];
};

FV_INLINE struct swap_orders plan_swap(bool mirror)
{
    uint8_t early[3 * BYTE_LANES], late[3 * BYTE_LANES];
    for (int32_t i = 0; i < 3 * BYTE_LANES; i++) {
        const int32_t from = i % BLOCK_BYTES + 2 - i % 3 * 2;
        const int32_t to = mirror ? i ^ (BLOCK_BYTES - 1) : i;
        early[to] = from + 2 < BLOCK_BYTES ? from + 2 : NO_BYTE;
        late[to] = from + 2 < BLOCK_BYTES ? NO_BYTE : from - 2;
    }
    struct swap_orders orders;
    memcpy(orders.early, early, sizeof early);
    memcpy(orders.late, late, sizeof late);
    return orders;
}

/* BYTE_LANES pixels at an end of a row, where there may be no bytes beside them. */
FV_INLINE void swap_at_end(const uint8_t *from, uint8_t *to, bool mirror)
{
    byte_vector parts[3];
    load_channels(from, parts);
    if (mirror)
        store_channels(to, reverse(parts[0], 1), reverse(parts[1], 1), reverse(parts[2], 1));
    else
        store_channels(to, parts[2], parts[1], parts[0]);
}

/* Rows [begin, end) of planes at least BYTE_LANES wide. */
FV_INLINE void swap_rows(fv_plane source, fv_plane target, int32_t begin, int32_t end, bool mirror)
{
    const struct swap_orders orders = plan_swap(mirror);
    const ptrdiff_t last = 3 * (target.width - BYTE_LANES);
    for (int32_t y = begin; y < end; y++) {
        const uint8_t *from = fv_row(&source, y);
        uint8_t *to = fv_row(&target, y);
        swap_at_end(from + (mirror ? last : 0), to, mirror);
        for (ptrdiff_t i = 3 * BYTE_LANES; i < last; i += 3 * BYTE_LANES) {
            byte_vector parts[3];
            for (int32_t k = 0; k < 3; k++) {
                const uint8_t *bytes = from + (mirror ? last - i : i) + k * BYTE_LANES;
                parts[k] = shuffle_each_block(load_bytes(bytes - 2), orders.early[k]) |
                           shuffle_each_block(load_bytes(bytes + 2), orders.late[k]);
            }
            for (int32_t k = 0; k < 3; k++)
                store_bytes(to + i + k * BYTE_LANES,
                            mirror ? reverse_blocks(parts[2 - k]) : parts[k]);
        }
        swap_at_end(from + (mirror ? 0 : last), to + last, mirror);
    }
}

#endif
