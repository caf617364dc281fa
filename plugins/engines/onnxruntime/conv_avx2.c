#include "engines/onnxruntime/conv.h"

#ifdef __x86_64__

#include "engines/onnxruntime/silu_x86.h"

typedef __m256 vector;
#define TARGET AVX2
#define LANES 8
#define MOST_BLOCKS 2
#define SUMS 12
#define load _mm256_loadu_ps
#define store _mm256_storeu_ps
#define broadcast _mm256_set1_ps
#define multiply_add _mm256_fmadd_ps
#define activate silu_of_8

#include "engines/onnxruntime/conv_vector.h"

TARGET void conv_silu_avx2(const struct conv *conv, ptrdiff_t share)
{
    convolve(conv, share);
}

#endif
