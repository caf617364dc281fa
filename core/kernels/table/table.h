/* The table of kernels. C fills every slot, and an instruction set overwrites those it has. */
#ifndef FOVEA_KERNELS_TABLE_H
#define FOVEA_KERNELS_TABLE_H

#include "kernels/table/filter.h"
#include "kernels/table/geometry.h"
#include "kernels/table/paint.h"

FV_BEGIN_DECLS

#define FV_ALL_KERNELS(X) FV_GEOMETRY_KERNELS(X) FV_FILTER_KERNELS(X) FV_PAINT_KERNELS(X)

enum fv_kernel_id {
#define FV_ID(kernel) FV_KERNEL_##kernel,
    FV_ALL_KERNELS(FV_ID)
#undef FV_ID
};

struct fv_kernels {
    const char *name;
#define FV_SLOT(kernel) fv_kernel kernel;
    FV_ALL_KERNELS(FV_SLOT)
#undef FV_SLOT
};

/* The definitions. */
struct fv_kernels fv_plain_kernels(void);

/* The fastest that this processor runs. */
struct fv_kernels fv_vector_kernels(void);

/* The ones in use: the fastest, or the definitions if FOVEA_KERNELS is "c". */
const struct fv_kernels *fv_kernels(void);

void fv_install_geometry_c(struct fv_kernels *kernels);
void fv_install_geometry_avx2(struct fv_kernels *kernels);
void fv_install_geometry_neon(struct fv_kernels *kernels);
void fv_install_filter_c(struct fv_kernels *kernels);
void fv_install_filter_avx2(struct fv_kernels *kernels);
void fv_install_filter_neon(struct fv_kernels *kernels);
void fv_install_paint_c(struct fv_kernels *kernels);

FV_END_DECLS

#endif
