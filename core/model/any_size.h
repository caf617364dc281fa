#ifndef FOVEA_MODEL_ANY_SIZE_H
#define FOVEA_MODEL_ANY_SIZE_H

#include "base/base.h"

/* Edits an ONNX file's bytes so that its first input takes any height and width, and nothing after
 * it has a declared shape. Whether its layers then still work is for the card to vouch. False if
 * the bytes are not a model. */
bool fv_allow_any_size(uint8_t *model, size_t size);

#endif
