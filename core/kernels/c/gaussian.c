#include "kernels/table/window.h"

void fv_gaussian_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_gaussian_job *job = data;
    const fv_plane *source = &job->source;
    const int32_t radius = job->radius, reach = radius * source->channels;
    const int32_t count = source->width * source->channels;
    uint16_t *columns = (uint16_t *)fv_scratch((count + 2 * reach) * sizeof *columns) + reach;
    const uint8_t *window[2 * FV_MAX_RADIUS + 1], **rows = window + FV_MAX_RADIUS;

    for (int32_t y = begin; y < end; y++) {
        fv_mirrored_rows(source, y, radius, rows);
        for (int32_t i = 0; i < count; i++)
            columns[i] = fv_weigh_column(rows, i, job->weights, radius);
        fv_mirror_margins(columns, source, radius);
        uint8_t *target = fv_row(&job->target, y);
        for (int32_t i = 0; i < count; i++)
            target[i] = fv_weigh_row(columns + i, source->channels, job->weights, radius);
    }
}
