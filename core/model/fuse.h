/* Putting the operators of silu_operator.h into the bytes of an ONNX model. */
#ifndef FOVEA_MODEL_FUSE_H
#define FOVEA_MODEL_FUSE_H

#include "model/protobuf.h"

/* Whether a convolution's result or a quantised tensor is multiplied by its own sigmoid anywhere,
 * in a model that has all its weights within it. */
bool fv_can_fuse_silu(struct fv_span model);

/* Replaces each such pair of nodes in a model that ONNX Runtime has optimised. It must be done
 * then, because a node that the optimiser does not know would take every convolution's result out
 * of the blocked layout. False, with `model` unchanged, if there is none. */
bool fv_fuse_silu(GByteArray *model);

#endif
