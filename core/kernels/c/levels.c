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

void fv_level_table_c(const void *data, int32_t begin, int32_t end)
{
    for (int32_t index = begin; index < end; index++)
        fv_make_level_table(data, index);
}

void fv_look_up_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_look_up_job *job = data;
    const uint8_t *table = job->table ? job->table : job->fixed_table;
    const enum fv_luma_source luma = job->luma;
    const int32_t count = fv_luma_count(&job->source, luma);
    for (int32_t y = begin; y < end; y++) {
        const uint8_t *source = fv_row(&job->source, y);
        uint8_t *target = fv_row(&job->target, y);
        for (int32_t x = 0; x < count; x++) {
            const uint8_t before = fv_luma_at(source, x, luma);
            fv_change_luma(source, target, x, luma, before, table[before]);
        }
    }
}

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
