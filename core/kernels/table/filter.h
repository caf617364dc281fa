/* The jobs behind fovea/filter.h. Kernel NAME takes a `struct fv_NAME_job`. */
#ifndef FOVEA_KERNELS_FILTER_H
#define FOVEA_KERNELS_FILTER_H

#include "kernels/table/kernel.h"

#define FV_FILTER_KERNELS(X)

/* Those of them that vectors do not speed up, and that so may have no variant. */
#define FV_SCALAR_FILTER_KERNELS(X)

#endif
