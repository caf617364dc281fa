/* The definitions, which variants also call for what is too narrow to fill a vector. */
#ifndef FOVEA_KERNELS_C_GEOMETRY_H
#define FOVEA_KERNELS_C_GEOMETRY_H

#include "kernels/table/geometry.h"

#define FV_DECLARE(kernel) void fv_##kernel##_c(const void *data, int32_t begin, int32_t end);
FV_GEOMETRY_KERNELS(FV_DECLARE)
#undef FV_DECLARE

/* The square of two by two pixels whose chroma sample is, or would be, (x, y). */
void fv_convert_square(const struct fv_convert_job *job, int32_t x, int32_t y);

/* Columns [begin, end) of row `y`. */
void fv_warp_pixels(const struct fv_warp_job *job, int32_t y, int32_t begin, int32_t end);

#endif
