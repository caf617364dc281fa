#include "kernels/table/table.h"

void fv_install_filter_neon(struct fv_kernels *kernels)
{
    (void)kernels;
}
