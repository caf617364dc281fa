#include "kernels/table/table.h"

void fv_install_filter_avx2(struct fv_kernels *kernels)
{
    (void)kernels;
}
