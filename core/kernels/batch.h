#ifndef FOVEA_KERNELS_BATCH_H
#define FOVEA_KERNELS_BATCH_H

#include "data/queue.h"

#include <fovea/geometry.h>

struct fv_batch_item {
    const fv_image *image;
    const fv_tensor_options *options;
};

/* The fused pass for a batch, whose options differ in nothing but `crop` and `target`, into one
 * tensor after another in `tensors`. If that is on a GPU the images must be on it too, and must be
 * kept until its queue has finished; then it is one launch. */
FV_MUST_CHECK fv_status fv_batch_to_tensor(const struct fv_batch_item *items, size_t count,
                                           fv_buffer tensors);

#endif
