/* Picking the same scattered bytes out of many rows.
 *
 * A plan is made once for all the rows. Each of its steps loads 16 bytes of a row and shuffles out
 * as many of the wanted ones, in order, as lie there. So any scale costs a shuffle for each 16
 * bytes read or written, where fetching them would cost a load for each byte. */
#ifndef FOVEA_KERNELS_VECTOR_PICK_H
#define FOVEA_KERNELS_VECTOR_PICK_H

#include "kernels/table/blocks.h"

enum {
    MOST_PICKED_ROWS = 4,
};

struct pick_step {
    uint8_t order[BLOCK_BYTES];
    int32_t from, to;
};

struct pick_plan {
    const struct pick_step *steps;
    int32_t step_count;
    int32_t length; /* of a row, in bytes */
};

/* Plans to pick the `count` bytes at `wanted`. `steps` needs room for one for each run of bytes
 * that are sure to lie within 16 of each other, such as a pixel's. */
static inline struct pick_plan plan_picks(const int32_t *wanted, int32_t count, int32_t length,
                                          struct pick_step *steps)
{
    struct pick_step *step = steps;
    for (int32_t first = 0, end; first < count; first = end, step++) {
        int32_t low = wanted[first], high = low;
        for (end = first + 1; end < fv_min(count, first + BLOCK_BYTES); end++) {
            high = fv_max(high, wanted[end]);
            if (high - fv_min(low, wanted[end]) >= BLOCK_BYTES)
                break;
            low = fv_min(low, wanted[end]);
        }
        *step =
            (struct pick_step){.from = fv_max(fv_min(low, length - BLOCK_BYTES), 0), .to = first};
        for (int32_t i = first; i < end; i++)
            step->order[i - first] = (uint8_t)(wanted[i] - step->from);
    }
    return (struct pick_plan){steps, (int32_t)(step - steps), length};
}

/* From `count` rows at once, which share the reading of the plan. Each result may run 15 bytes past
 * the last one wanted. */
FV_INLINE void pick(const struct pick_plan *plan, int32_t count, uint8_t *const *rows,
                    uint8_t *const *picked)
{
    const uint8_t *from[MOST_PICKED_ROWS];
    uint8_t *to[MOST_PICKED_ROWS], short_rows[MOST_PICKED_ROWS][BLOCK_BYTES];
    for (int32_t i = 0; i < count; i++) {
        from[i] =
            plan->length < BLOCK_BYTES ? memcpy(short_rows[i], rows[i], plan->length) : rows[i];
        to[i] = picked[i];
    }
    const struct pick_step *end = plan->steps + plan->step_count;
#pragma GCC unroll 2
    for (const struct pick_step *next = plan->steps; next < end; next++) {
        const ptrdiff_t source = next->from, target = next->to;
        const byte_block order = load_block(next->order);
        for (int32_t i = 0; i < count; i++) {
            const byte_block bytes = shuffle_block(load_block(from[i] + source), order);
            memcpy(to[i] + target, &bytes, sizeof bytes);
        }
    }
}

#endif
