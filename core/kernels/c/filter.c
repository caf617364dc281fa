#include "kernels/table/table.h"

void fv_install_filter_c(struct fv_kernels *kernels)
{
    (void)kernels;
}
