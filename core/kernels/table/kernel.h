/* What every kernel has in common.
 *
 * A kernel does rows [begin, end) of a job, and may run on other rows of it at the same time. A
 * job is plain data: planes, numbers, small tables, and workspaces that earlier jobs filled. The
 * kernels in c/ define the result; every variant gives the same bytes. None reads or writes a byte
 * outside its planes' rows, whatever their alignment. */
#ifndef FOVEA_KERNELS_KERNEL_H
#define FOVEA_KERNELS_KERNEL_H

#include <fovea/image.h>

FV_BEGIN_DECLS

/* For the arithmetic that defines an operation, which all variants share. */
#ifdef __CUDACC__
#define FV_INLINE static inline __host__ __device__
#else
#define FV_INLINE static inline __attribute__((always_inline))
#endif

typedef void (*fv_kernel)(const void *job, int32_t begin, int32_t end);

/* This thread's working memory for a few rows: 64-byte aligned, with undefined content, and valid
 * until its next call. */
void *fv_scratch(size_t size);

FV_INLINE uint8_t *fv_row(const fv_plane *plane, int32_t y)
{
    return plane->data + y * plane->stride;
}

FV_INLINE int32_t fv_min(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

FV_INLINE int32_t fv_max(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

FV_INLINE int32_t fv_clamp(int32_t value, int32_t low, int32_t high)
{
    return fv_min(fv_max(value, low), high);
}

FV_END_DECLS

#endif
