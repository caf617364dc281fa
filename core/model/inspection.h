/* Running a model that has no card, and gathering the guesses of the decoders and steps. */
#ifndef FOVEA_MODEL_INSPECTION_H
#define FOVEA_MODEL_INSPECTION_H

#include "model/card.h"

#include <fovea-private/inspect.h>

/* A registry's descriptors. */
struct fv_guessers {
    const GPtrArray *plugins, *decoders, *engines;
};

/* Of the model of `card`, whose size, other inputs and labels are taken as known. It fails only if
 * the model does not load. */
FV_MUST_CHECK fv_status fv_inspection_new(struct fv_guessers guessers, const fv_card *card,
                                          fv_inspection **inspection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_inspection, fv_inspection_free)

/* The same for a bare file. */
FV_MUST_CHECK fv_status fv_inspection_of_file(struct fv_guessers guessers, const char *path,
                                              fv_inspection **inspection);

/* As fv_catalog_inspect_model(). */
FV_MUST_CHECK fv_status fv_inspection_of_settings(struct fv_guessers guessers, const char *settings,
                                                  fv_model_facts *facts,
                                                  fv_inspection **inspection);

/* The same for tensors that are at hand. It has no model to run. */
fv_inspection *fv_inspection_of_sample(struct fv_guessers guessers, const fv_signature *signature,
                                       const fv_inference *inference);

const fv_signature *fv_inspection_signature(const fv_inspection *self);

/* If it takes an image: a card that only makes it run. */
const fv_draft *fv_inspection_plain(const fv_inspection *self);

/* Why it could not be run on a picture; or NULL. */
const char *fv_inspection_failure(const fv_inspection *self);

#endif
