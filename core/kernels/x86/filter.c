#include "kernels/table/table.h"

void fv_install_filter_avx2(struct fv_kernels *kernels)
{
    kernels->histogram = fv_histogram_avx2;
    kernels->look_up = fv_look_up_avx2;
    kernels->mean = fv_mean_avx2;
}
