/* The geometry kernels, for whichever instruction set includes this. */
#ifndef FOVEA_KERNELS_VECTOR_GEOMETRY_H
#define FOVEA_KERNELS_VECTOR_GEOMETRY_H

#include "kernels/table/table.h"
#include "kernels/table/vector_convert.h"
#include "kernels/table/vector_narrow.h"
#include "kernels/table/vector_orient.h"
#include "kernels/table/vector_resample.h"
#include "kernels/table/vector_resize.h"
#include "kernels/table/vector_to_tensor.h"
#include "kernels/table/vector_warp.h"

static void install_vector_geometry(struct fv_kernels *kernels)
{
    kernels->to_tensor = vector_to_tensor;
    kernels->resize = vector_resize;
    kernels->resample = vector_resample;
    kernels->orient = vector_orient;
    kernels->warp = vector_warp;
    kernels->convert = vector_convert;
    kernels->narrow = vector_narrow;
}

#endif
