#include "kernels/table/levels.h"

void fv_blend_tables_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_blend_tables_job *job = data;
    for (int32_t y = begin; y < end; y++) {
        const uint8_t *source = fv_row(&job->source, y);
        uint8_t *target = fv_row(&job->target, y);
        const struct fv_between_tiles down = fv_find_tiles(y, job->tile_height, job->rows);
        for (int32_t x = 0; x < job->source.width; x++) {
            const struct fv_between_tiles across = fv_find_tiles(x, job->tile_width, job->columns);
            const uint8_t before = fv_luma_at(source, x, job->luma);
            fv_change_luma(source, target, x, job->luma, before,
                           fv_blend_entries(job, before, across, down));
        }
    }
}
