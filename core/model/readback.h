/* Bringing a model's outputs from a GPU to the host. */
#ifndef FOVEA_MODEL_READBACK_H
#define FOVEA_MODEL_READBACK_H

#include "data/queue.h"

#include <fovea/model.h>

/* Gives `output` data on the host, which the caller hands to fv_pool_give_back() whether or not it
 * fails. With `scores`, only the candidates that have one above `min_score` are downloaded, and the
 * others are zeros. */
FV_MUST_CHECK fv_status fv_read_back(fv_tensor *output, const fv_score_layout *scores,
                                     float min_score, void **memory);

#endif
