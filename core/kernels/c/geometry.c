#include "kernels/table/table.h"

void fv_install_geometry_c(struct fv_kernels *kernels)
{
    (void)kernels;
}
