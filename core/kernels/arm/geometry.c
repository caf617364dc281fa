#include "kernels/table/table.h"

void fv_install_geometry_neon(struct fv_kernels *kernels)
{
    (void)kernels;
}
