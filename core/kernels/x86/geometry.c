#include "kernels/table/vector_geometry.h"

void fv_install_geometry_avx2(struct fv_kernels *kernels)
{
    install_vector_geometry(kernels);
}
