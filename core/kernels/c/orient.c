#include "kernels/c/geometry.h"

void fv_orient_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_orient_job *job = data;
    const int32_t channels = job->target.channels;
    for (int32_t y = begin; y < end; y++) {
        const int32_t row = job->orientation & FV_FLIP_Y ? job->target.height - 1 - y : y;
        uint8_t *target = fv_row(&job->target, y);
        for (int32_t x = 0; x < job->target.width; x++) {
            const int32_t column = job->orientation & FV_FLIP_X ? job->target.width - 1 - x : x;
            const uint8_t *pixel = job->orientation & FV_TRANSPOSE
                                       ? fv_row(&job->source, column) + row * channels
                                       : fv_row(&job->source, row) + column * channels;
            for (int32_t c = 0; c < channels; c++)
                *target++ = pixel[c];
        }
    }
}
