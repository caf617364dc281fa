/* How a region of an image becomes a model's input. */
#ifndef FOVEA_MODEL_PREPROCESS_PLAN_H
#define FOVEA_MODEL_PREPROCESS_PLAN_H

#include "model/card.h"
#include "model/session.h"

#include <fovea/geometry.h>
#include <fovea/mosaic.h>

struct fv_preprocess_plan {
    const fv_image *image;
    /* The fused pass is bilinear, so for any other method this part is scaled first. */
    fv_rect part;
    fv_resize_options scaling;
    fv_tensor_options options;
    fv_tensor tensor; /* for one region, with no data */
    fv_transform to_source;
    fv_box region; /* what `to_source` maps onto the part; `target` is that in whole pixels */
    uint32_t parent;
    bool unscaled;
};

/* FV_FAILED if the model and its card do not fit each other, FV_BAD_DATA if the region is empty. */
FV_MUST_CHECK fv_status fv_plan_preprocessing(const fv_card *card, const fv_signature *signature,
                                              const fv_region *region,
                                              struct fv_preprocess_plan *plan);

/* Gives a plan its image, once that is where it should be. Any image that has to be made
 * for it goes into `keep`. */
FV_MUST_CHECK fv_status fv_plan_attach(struct fv_preprocess_plan *plan, const fv_image *image,
                                       GPtrArray *keep);

/* For a card with `multiple_of`: pads on the right and below, to whole times the card's size. Both
 * sides of a mosaic change all the time, and a GPU plans for each size and batches only like ones.
 */
void fv_plan_pad_mosaic(const fv_card *card, struct fv_preprocess_plan *plan);

/* The sizes between which the card's images lie; zero if it leaves that open. */
void fv_plan_bounds(const fv_card *card, fv_rect *smallest, fv_rect *largest);

void fv_plan_input_sizes(const fv_card *card, const fv_signature *signature, fv_input_sizes *sizes);

/* Whether the two can be made by one fv_batch_to_tensor(). */
bool fv_plans_match(const struct fv_preprocess_plan *a, const struct fv_preprocess_plan *b);

#endif
