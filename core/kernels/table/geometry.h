/* The jobs behind fovea/geometry.h. Kernel NAME takes a `struct fv_NAME_job`. */
#ifndef FOVEA_KERNELS_GEOMETRY_H
#define FOVEA_KERNELS_GEOMETRY_H

#include "kernels/table/kernel.h"

#define FV_GEOMETRY_KERNELS(X)

/* Those of them that vectors do not speed up, and that so may have no variant. */
#define FV_SCALAR_GEOMETRY_KERNELS(X)

#endif
