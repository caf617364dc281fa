/* Running a kernel over a whole job. */
#ifndef FOVEA_KERNELS_RUN_H
#define FOVEA_KERNELS_RUN_H

#include "data/queue.h"
#include "kernels/table/table.h"

/* Does rows [0, rows) of `job`, in bands on several cores if that pays. `cost` is about how many
 * nanoseconds the job takes on one. */
void fv_run_bands(fv_kernel kernel, const void *job, int32_t rows, int64_t cost);

/* The same by the kernel's name, with the job's type checked; or, unless `queue` is NULL, on that
 * queue's GPU, where the job's memory must then be. */
#define FV_RUN(queue, kernel, job, rows, cost)                                                     \
    fv_run_on(queue, FV_KERNEL_##kernel, fv_kernels()->kernel,                                     \
              (const struct fv_##kernel##_job *){job}, rows, cost)

static inline void fv_run_on(fv_queue *queue, enum fv_kernel_id id, fv_kernel kernel,
                             const void *job, int32_t rows, int64_t cost)
{
    if (queue)
        fv_queue_launch(queue, id, job, rows);
    else
        fv_run_bands(kernel, job, rows, cost);
}

/* Brackets other work that fills a core, so that bands go only to cores with nothing to do. */
void fv_core_occupy(void);
void fv_core_vacate(void);

#endif
