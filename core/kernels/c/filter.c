#include "kernels/table/table.h"

void fv_install_filter_c(struct fv_kernels *kernels)
{
#define INSTALL(kernel) kernels->kernel = fv_##kernel##_c;
    FV_FILTER_KERNELS(INSTALL)
}
