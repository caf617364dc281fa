#include "kernels/table/levels.h"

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
