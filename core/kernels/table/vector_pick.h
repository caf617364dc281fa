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
    /* Stores are the bottleneck, so this many steps may share one. They get through at least a
     * pixel, which makes this also the room that a plan needs for each. */
    MOST_STEPS_TOGETHER = 3,
};

struct pick_step {
    uint8_t order[BLOCK_BYTES];
    int32_t from, to;
};

struct pick_plan {
    const struct pick_step *steps;
    int32_t step_count;
    int32_t length;   /* of a row, in bytes */
    int32_t together; /* steps to each store */
};

/* Has `step` take the bytes wanted from `first` on, as far as `most` and one load allow. Returns
 * where it stopped. */
static inline int32_t plan_step(struct pick_step *step, const int32_t *wanted, int32_t first,
                                int32_t most, int32_t length)
{
    int32_t low = length, high = 0, end = first;
    for (; end < most; end++) {
        high = fv_max(high, wanted[end]);
        if (high - fv_min(low, wanted[end]) >= BLOCK_BYTES)
            break;
        low = fv_min(low, wanted[end]);
    }
    step->from = fv_max(fv_min(low, length - BLOCK_BYTES), 0);
    memset(step->order, NO_BYTE, BLOCK_BYTES);
    for (int32_t i = first; i < end; i++)
        step->order[i - step->to] = (uint8_t)(wanted[i] - step->from);
    return end;
}

/* Plans to pick the `count` bytes at `wanted` from rows of `length`. */
static inline struct pick_plan plan_picks(const int32_t *wanted, int32_t count, int32_t length,
                                          struct pick_step *steps)
{
    const int32_t spread = wanted[count - 1] - wanted[0];
    const int32_t together = fv_clamp((spread + count * 3 / 4) / count, 1, MOST_STEPS_TOGETHER);
    struct pick_step *step = steps;
    for (int32_t done = 0; done < count;) {
        const int32_t to = done;
        for (int32_t i = 0; i < together; i++, step++) {
            step->to = to;
            done = plan_step(step, wanted, done, fv_min(count, to + BLOCK_BYTES), length);
        }
    }
    return (struct pick_plan){steps, (int32_t)(step - steps), length, together};
}

FV_INLINE void run_steps(const struct pick_plan *plan, int32_t together, int32_t count,
                         const uint8_t *const *from, uint8_t *const *to)
{
    const struct pick_step *end = plan->steps + plan->step_count;
#pragma GCC unroll 2
    for (const struct pick_step *step = plan->steps; step < end; step += together) {
        const ptrdiff_t target = step->to;
        byte_block bytes[MOST_PICKED_ROWS] = {{0}};
        for (int32_t k = 0; k < together; k++) {
            for (int32_t i = 0; i < count; i++)
                bytes[i] |=
                    shuffle_block(load_block(from[i] + step[k].from), load_block(step[k].order));
        }
        for (int32_t i = 0; i < count; i++)
            store_block(to[i] + target, bytes[i]);
    }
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
    if (plan->together == 1)
        run_steps(plan, 1, count, from, to);
    else if (plan->together == 2)
        run_steps(plan, 2, count, from, to);
    else
        run_steps(plan, MOST_STEPS_TOGETHER, count, from, to);
}

#endif
