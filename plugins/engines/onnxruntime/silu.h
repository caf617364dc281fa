/* x * sigmoid(x) in one pass. It follows nearly every convolution of a YOLO, where ONNX Runtime's
 * Sigmoid and Mul take a third of the model's time on a CPU. */
#ifndef FOVEA_ENGINES_SILU_H
#define FOVEA_ENGINES_SILU_H

#include <stddef.h>

/* The names of its operators in a graph. */
#define SILU_DOMAIN "fovea"
#define SILU_NAME "Silu"

/* Of uint8. After x, it takes a constant scale and zero point for each of x, its sigmoid, and the
 * result. */
#define QUANTISED_SILU_NAME "QuantisedSilu"

/* The name of the instructions that it uses here; NULL if it can't be used. */
const char *silu_instructions(void);

void silu(const float *from, float *to, size_t count);

/* Its variants on x86, for a multiple of 16 values. */
void silu_avx2(const float *from, float *to, size_t count);
void silu_avx512(const float *from, float *to, size_t count);

#endif
