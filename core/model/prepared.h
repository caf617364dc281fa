/* Sessions on the CPU with the operator of silu_operator.h. Getting it into a model takes two
 * loads, so the outcome is kept in the user's cache, from which it loads faster than the model
 * itself. */
#ifndef FOVEA_MODEL_PREPARED_H
#define FOVEA_MODEL_PREPARED_H

#include "model/protobuf.h"
#include "model/runtime.h"

/* NULL if the model has nothing to gain or can't be prepared; it is then loaded as it is. */
OrtSession *fv_prepared_session(const struct fv_runtime *runtime, struct fv_span model,
                                const OrtSessionOptions *options);

#endif
