#include "kernels/table/levels.h"
#include "kernels/table/window.h"

#include <string.h>

void fv_histogram_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_histogram_job *job = data;
    const int32_t columns = job->width / job->tile_width;
    for (int32_t tile = begin * columns; tile < end * columns; tile++) {
        const int32_t left = tile % columns * job->tile_width;
        const int32_t top = tile / columns * job->tile_height;
        uint32_t *counts = job->counts + tile * FV_LEVELS;
        memset(counts, 0, FV_LEVELS * sizeof *counts);
        for (int32_t y = top; y < fv_min(top + job->tile_height, job->height); y++) {
            const uint8_t *row = fv_mirrored_row(&job->source, y);
            for (int32_t x = left; x < left + job->tile_width; x++)
                counts[fv_luma_at(row, fv_mirror_index(x, job->source.width), job->luma)]++;
        }
    }
}
