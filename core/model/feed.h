/* How a region of an image becomes a model's input. */
#ifndef FOVEA_MODEL_FEED_H
#define FOVEA_MODEL_FEED_H

#include "model/card.h"
#include "model/engine.h"

#include <fovea/geometry.h>

struct fv_feed {
    const fv_image *image;
    fv_tensor_options options;
    fv_tensor tensor; /* for one region, with no data */
    fv_transform to_source;
};

/* FV_FAILED if the model and its card do not fit each other, FV_BAD_DATA if the region is empty. */
FV_MUST_CHECK fv_status fv_feed_plan(const fv_card *card, const struct fv_signature *signature,
                                     const fv_region *region, struct fv_feed *feed);

#endif
