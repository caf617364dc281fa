#include "kernels/table/table.h"

void fv_install_geometry_avx2(struct fv_kernels *kernels)
{
    (void)kernels;
}
