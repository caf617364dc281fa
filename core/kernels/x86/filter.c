#include "kernels/table/table.h"

void fv_install_filter_avx2(struct fv_kernels *kernels)
{
    kernels->histogram = fv_histogram_avx2;
    kernels->look_up = fv_look_up_avx2;
    kernels->blend_tables = fv_blend_tables_avx2;
    kernels->mean = fv_mean_avx2;
    kernels->gaussian = fv_gaussian_avx2;
    kernels->median = fv_median_avx2;
}
