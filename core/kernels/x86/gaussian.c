#include "kernels/table/vector_gaussian.h"

void fv_gaussian_avx2(const void *data, int32_t begin, int32_t end)
{
    vector_gaussian(data, begin, end);
}
