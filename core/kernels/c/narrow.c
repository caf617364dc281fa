#include "kernels/c/geometry.h"

#include <string.h>

void fv_narrow_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_narrow_job *job = data;
    for (int32_t y = begin; y < end; y++) {
        const uint8_t *source = fv_row(&job->source, y);
        uint8_t *target = fv_row(&job->target, y);
        for (int32_t i = 0; i < job->target.width * job->target.channels; i++) {
            uint16_t sample;
            memcpy(&sample, source + i * sizeof sample, sizeof sample);
            target[i] = (uint8_t)fv_min((sample + (1 << (job->shift - 1))) >> job->shift, 255);
        }
    }
}
