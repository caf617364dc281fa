#include "engines/onnxruntime/conv.h"

#ifdef __x86_64__

#include "engines/onnxruntime/silu_x86.h"

typedef __m512 vector;
#define TARGET AVX512
#define LANES 16
#define MOST_BLOCKS 4
#define SUMS 24
#define load _mm512_loadu_ps
#define store _mm512_storeu_ps
#define broadcast _mm512_set1_ps
#define multiply_add _mm512_fmadd_ps
#define activate silu_of_16

#include "engines/onnxruntime/conv_vector.h"

TARGET void conv_silu_avx512(const struct conv *conv, ptrdiff_t share)
{
    convolve(conv, share);
}

#endif
