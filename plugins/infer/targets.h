/* What attention remembers of the objects that its model found, weak ones too. These only tell it
 * where to look: identities are the business of `track`. */
#ifndef FOVEA_INFER_TARGETS_H
#define FOVEA_INFER_TARGETS_H

#include "common/windows.h"

#include <fovea/model.h>

#include <glib.h>

#define LEAST_TARGET_SCORE 0.1F

struct target {
    fv_box box;        /* where it was last seen, in the image's pixels */
    fv_point velocity; /* pixels a second */
    float score;       /* the recent mean; a miss counts as 0 */
    float best_score;
    int32_t hits, misses; /* the latter, in a row */
    double seen_at;
};

struct targets {
    GArray *all;     /* of struct target */
    GArray *classes; /* of bool, by class: whether any later step keeps it */
};

fv_box target_box_at(const struct target *target, double now);

/* Takes in one look: an inference for each window. */
FV_MUST_CHECK fv_status targets_update(struct targets *self, const struct window *windows,
                                       const fv_inference *const *results, size_t count,
                                       double now);

#endif
