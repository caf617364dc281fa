#include "kernels/table/table.h"

void fv_install_filter_neon(struct fv_kernels *kernels)
{
    kernels->histogram = fv_histogram_neon;
    kernels->look_up = fv_look_up_neon;
    kernels->blend_tables = fv_blend_tables_neon;
    kernels->mean = fv_mean_neon;
    kernels->gaussian = fv_gaussian_neon;
    kernels->median = fv_median_neon;
}
