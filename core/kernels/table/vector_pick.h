/* Picking the same scattered bytes out of many rows.
 *
 * A plan is made once for all the rows. Each of its steps loads 16 bytes of a row and shuffles out
 * as many of the wanted ones, in order, as lie there. So any scale costs a shuffle for each 16
 * bytes read or written, where fetching them would cost a load for each byte. */
#ifndef FOVEA_KERNELS_VECTOR_PICK_H
#define FOVEA_KERNELS_VECTOR_PICK_H

#include "kernels/table/blocks.h"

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

/* May write 15 bytes past the last one wanted. */
static inline void pick(const struct pick_plan *plan, const uint8_t *row, uint8_t *picked)
{
    uint8_t short_row[BLOCK_BYTES] = {0};
    if (plan->length < BLOCK_BYTES)
        row = memcpy(short_row, row, plan->length);
    const struct pick_step *end = plan->steps + plan->step_count;
#pragma GCC unroll 4
    for (const struct pick_step *step = plan->steps; step < end; step++)
        shuffle_in_memory(picked + step->to, row + step->from, step->order);
}

#endif
