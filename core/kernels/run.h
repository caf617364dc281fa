/* Running a kernel over a whole job. */
#ifndef FOVEA_KERNELS_RUN_H
#define FOVEA_KERNELS_RUN_H

#include "kernels/table/table.h"

/* Does rows [0, rows) of `job`, in bands on several cores if that pays. `cost` is about how many
 * nanoseconds the job takes on one. */
void fv_run_bands(fv_kernel kernel, const void *job, int32_t rows, int64_t cost);

/* The same by the kernel's name, with the job's type checked. */
#define FV_RUN(kernel, job, rows, cost)                                                            \
    fv_run_bands(fv_kernels()->kernel, (const struct fv_##kernel##_job *){job}, rows, cost)

/* Brackets other work that fills a core, so that bands go only to cores with nothing to do. */
void fv_core_occupy(void);
void fv_core_vacate(void);

#endif
