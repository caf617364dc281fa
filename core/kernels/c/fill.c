#include "kernels/c/geometry.h"

#include <string.h>

void fv_fill_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_fill_job *job = data;
    for (int32_t y = begin; y < end; y++)
        memset(fv_row(&job->target, y), job->level, job->target.width * job->target.channels);
}
