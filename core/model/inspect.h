/* What `fovea models inspect` prints: a model's tensors, and its likeliest card. */
#ifndef FOVEA_MODEL_INSPECT_H
#define FOVEA_MODEL_INSPECT_H

#include "model/inspection.h"

/* fv_model_inspect(), with these decoders and engines. */
FV_MUST_CHECK fv_status fv_inspect_with(struct fv_guessers guessers, const char *path,
                                        char **tensors, char **card);

#endif
