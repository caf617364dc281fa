/* YOLOX begins by stacking an image's four checkerboards as channels, and convolves that by 3x3.
 * One 6x6 convolution with a stride of 2 makes the same sums, and copies nothing. */
#ifndef FOVEA_MODEL_FOCUS_H
#define FOVEA_MODEL_FOCUS_H

#include <glib.h>

/* Does that to the first convolution of an ONNX model, if it is of this kind. */
void fv_fold_focus(GByteArray *model);

#endif
