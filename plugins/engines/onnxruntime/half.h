#ifndef FOVEA_ENGINES_HALF_H
#define FOVEA_ENGINES_HALF_H

#include "engines/onnxruntime/onnx_file.h"

/* Makes the convolutions and matrix products of float32, and the simple layers between them, work
 * in float16. Inputs and outputs keep their types. So does all after the last such layer, where
 * boxes are decoded, and whatever sums squares. False if there is nothing to convert. */
bool onnx_convert_to_half(onnx_file *file);

#endif
