/* Chooses where in a frame a detector looks, and at what scale. */
#ifndef FOVEA_INFER_PLANNER_H
#define FOVEA_INFER_PLANNER_H

#include "infer/change_map.h"
#include "infer/packing.h"
#include "infer/targets.h"

/* Starts zeroed, but for `sizes` and `targets`. */
struct planner {
    fv_input_sizes sizes;
    struct targets targets;
    struct change_map changes;
    bool started;
    double swept_at, probed_at;
    uint32_t probes;
};

/* Leaves the layout empty if nothing calls for a look. It keeps the input under `most_pixels`, or
 * else to the card's own size. */
FV_MUST_CHECK fv_status planner_plan(struct planner *self, const fv_image *image, double now,
                                     double most_pixels, struct layout *layout);

/* Takes in what that look showed. */
FV_MUST_CHECK fv_status planner_learn(struct planner *self, const struct window *windows,
                                      const fv_inference *const *results, size_t count, double now);

/* For when the frames so far are no guide to the next. */
void planner_forget(struct planner *self);

#endif
