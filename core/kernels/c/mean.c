/* Sums slide down each column and then along the row, so the window's size costs nothing. */
#include "kernels/table/window.h"

#include <string.h>

static void mean_of_columns(const struct fv_mean_job *job, const uint16_t *columns, uint8_t *target)
{
    const int32_t channels = job->source.channels, count = job->source.width * channels;
    const int32_t size = 2 * job->radius + 1, reach = job->radius * channels;
    for (int32_t c = 0; c < channels; c++) {
        uint32_t sum = 0;
        for (int32_t i = c - reach; i < c + reach; i += channels)
            sum += columns[i];
        for (int32_t i = c; i < count; i += channels) {
            sum += columns[i + reach];
            target[i] = fv_rounded_mean(sum, size * size);
            sum -= columns[i - reach];
        }
    }
}

void fv_mean_c(const void *data, int32_t begin, int32_t end)
{
    const struct fv_mean_job *job = data;
    const fv_plane *source = &job->source;
    const int32_t radius = job->radius, reach = radius * source->channels;
    const int32_t count = source->width * source->channels;
    uint16_t *columns = (uint16_t *)fv_scratch((count + 2 * reach) * sizeof *columns) + reach;
    memset(columns, 0, count * sizeof *columns);

    for (int32_t y = begin - 2 * radius; y < end; y++) {
        const uint8_t *entering = fv_mirrored_row(source, y + radius);
        for (int32_t i = 0; i < count; i++)
            columns[i] += entering[i];
        if (y < begin)
            continue;
        fv_mirror_margins(columns, source, radius);
        mean_of_columns(job, columns, fv_row(&job->target, y));
        const uint8_t *leaving = fv_mirrored_row(source, y - radius);
        for (int32_t i = 0; i < count; i++)
            columns[i] -= leaving[i];
    }
}
