/* The rewrites of an ONNX graph that make it faster: the first anywhere, the others on a CPU. */
#ifndef FOVEA_ENGINES_FUSIONS_H
#define FOVEA_ENGINES_FUSIONS_H

#include "engines/onnxruntime/onnx_file.h"

/* Its convolutions take only float32. */
#define BLOCKED_DOMAIN "com.microsoft.nchwc"

/* YOLOX begins by stacking an image's four checkerboards as channels, and convolves that by 3x3.
 * One 6x6 convolution with a stride of 2 makes the same sums, and copies nothing. This does that
 * to the first convolution, if it is of this kind. */
void onnx_fold_focus(onnx_file *file);

/* Whether a convolution's result or a quantised tensor is multiplied by its own sigmoid anywhere,
 * in a model that has all its weights within it. */
bool onnx_can_fuse_silu(const Onnx__GraphProto *graph);

/* Replaces each such pair of nodes by an operator of silu_operator.h, in a model that ONNX Runtime
 * has optimised. It must be done then, because a node that the optimiser does not know would take
 * every convolution's result out of the blocked layout. False, with no change, if there is none. */
bool onnx_fuse_silu(onnx_file *file);

/* After that: makes one operator of conv.h of each such SiLU, its convolution, and a concatenation
 * before it. `lanes` are the channels in a block. */
void onnx_fuse_convolutions(onnx_file *file, int64_t lanes);

#endif
