/* x * sigmoid(x) in one pass. It follows nearly every convolution of a YOLO, where ONNX Runtime's
 * Sigmoid and Mul take a third of the model's time on a CPU. */
#ifndef FOVEA_MODEL_SILU_H
#define FOVEA_MODEL_SILU_H

#include <stddef.h>

/* The name of the instructions that it uses here; NULL if it can't be used. */
const char *fv_silu_instructions(void);

void fv_silu(const float *from, float *to, size_t count);

/* Its variants on x86, for a multiple of 16 values. */
void fv_silu_avx2(const float *from, float *to, size_t count);
void fv_silu_avx512(const float *from, float *to, size_t count);

#endif
