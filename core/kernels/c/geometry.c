#include "kernels/c/geometry.h"

#include "kernels/table/table.h"

void fv_install_geometry_c(struct fv_kernels *kernels)
{
#define INSTALL(kernel) kernels->kernel = fv_##kernel##_c;
    FV_GEOMETRY_KERNELS(INSTALL)
}
