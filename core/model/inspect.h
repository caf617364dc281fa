/* Looking at a model that has no card, and guessing one. */
#ifndef FOVEA_MODEL_INSPECT_H
#define FOVEA_MODEL_INSPECT_H

#include "base/base.h"

/* fv_model_inspect(), with one of these engines. */
FV_MUST_CHECK fv_status fv_inspect_with(const GPtrArray *engines, const char *path, char **tensors,
                                        char **card);

#endif
